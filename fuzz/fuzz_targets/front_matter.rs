//! The body is the end of the file, and the fields keep their line numbers.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some((fields, body)) = llamero::parsers::front_matter(text) {
        let head = text.strip_suffix(body).unwrap();
        assert_eq!(
            fields.matches('\n').count() + 1,
            head.trim_end().matches('\n').count()
        );
    }
});
