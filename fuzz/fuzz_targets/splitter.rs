//! Every piece fits, has balanced fences and is not blank, and nothing but markup and spacing is
//! lost.

#![no_main]

libfuzzer_sys::fuzz_target!(|parts: Vec<(&str, u8)>| {
    // Repeating the parts gets past the length limit with short inputs.
    let text: String = parts
        .iter()
        .take(12)
        .map(|(part, times)| part.repeat((*times).into()))
        .collect();
    let pieces = llamero::parsers::split(&text);
    for piece in &pieces {
        assert!(piece.encode_utf16().count() <= 2000 && !piece.trim().is_empty());
        assert_eq!(piece.matches("```").count() % 2, 0);
    }
    // A reopened fence repeats its language, so the pieces may have more.
    let mut shown = pieces.iter().flat_map(|piece| piece.chars());
    assert!(
        text.chars()
            .filter(|c| !c.is_whitespace() && *c != '`')
            .all(|wanted| shown.any(|c| c == wanted))
    );
});
