//! No text makes expansion panic, doubled dollars give the text back, and a value is never expanded
//! again.

#![no_main]

use std::path::Path;

use llamero::parsers::Env;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let values =
        [("A", text), ("EMPTY", "")].map(|(name, value)| (name.to_owned(), value.to_owned()));
    let env = Env::new(Path::new("/"), values.into());
    let _ = env.expand(text);
    assert_eq!(env.expand(&text.replace('$', "$$")).as_deref(), Ok(text));
    assert_eq!(env.expand("${A:-}").as_deref(), Ok(text));
});
