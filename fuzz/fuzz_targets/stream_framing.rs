//! However a stream is cut into chunks, it has the same lines.

#![no_main]

use llamero::parsers::Lines;

libfuzzer_sys::fuzz_target!(|chunks: Vec<&[u8]>| {
    let mut lines = Lines::default();
    let mut found: Vec<String> = chunks
        .iter()
        .flat_map(|chunk| lines.push(chunk).unwrap())
        .collect();
    found.extend(lines.finish());
    let whole = String::from_utf8_lossy(&chunks.concat()).into_owned();
    assert_eq!(
        found,
        whole
            .split('\n')
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect::<Vec<_>>()
    );
});
