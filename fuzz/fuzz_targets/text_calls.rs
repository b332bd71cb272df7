//! However a reply is cut into chunks, it reads the same.

#![no_main]

use llamero::parsers::{Reading, ReplyParser};

fn read(reply: &str, chunk: usize) -> String {
    let mut parser = ReplyParser::default();
    for piece in reply.chars().collect::<Vec<_>>().chunks(chunk) {
        parser.push(&String::from_iter(piece));
    }
    match parser.finish(|name| name.len() % 2 == 1, |_| false) {
        Reading::Calls(text, calls) => {
            format!(
                "{text} {:?}",
                calls
                    .iter()
                    .map(|call| (&call.name, &call.arguments))
                    .collect::<Vec<_>>()
            )
        }
        other => format!("{other:?}"),
    }
}

libfuzzer_sys::fuzz_target!(|reply: &str| {
    let whole = read(reply, usize::MAX);
    assert_eq!(read(reply, 1), whole);
    assert_eq!(read(reply, 7), whole);
});
