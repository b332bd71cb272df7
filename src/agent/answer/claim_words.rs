//! Tells by its words whether an answer could be claiming an action. This errs towards yes, which
//! costs one small request. In a language that is not listed here, a claim goes unnoticed.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

/// English verbs that report on the world and change nothing in it.
const HARMLESS: [&str; 24] = [
    "analysed",
    "analyzed",
    "answered",
    "asked",
    "assumed",
    "checked",
    "compared",
    "described",
    "explained",
    "identified",
    "learned",
    "liked",
    "listed",
    "looked",
    "mentioned",
    "need",
    "noticed",
    "provided",
    "reviewed",
    "searched",
    "summarised",
    "summarized",
    "translated",
    "tried",
];

/// Emphasis and brackets, which would hide where a sentence starts and ends.
const DECORATION: [char; 8] = ['*', '_', '`', '"', '[', ']', '(', ')'];

/// A past participle, or a simple past.
const PAST: &str =
    r"\w+ed|set|put|sent|made|run|ran|shut|written|wrote|taken|took|bought|paid|done";
/// What things are said to be after an assistant's work.
const CHANGED: &str = "added|booked|cancell?ed|created|deleted|removed|saved|scheduled|sent|set\
    |switched|turned|updated";
/// What an assistant promises to do.
const PLAIN: &str = "add|book|buy|call|cancel|change|close|create|delete|email|install|lock|make\
    |mark|move|note|notify|open|order|play|post|put|remember|remind|remove|restart|run|save\
    |schedule|send|set|start|stop|switch|take care|turn|update|write";

/// Each pattern that finds a verb has it as its one group.
fn english() -> [String; 10] {
    let filler = r"(?:(?:\w+ly|just|now|also|already|gone ahead and|go ahead and)\s+)*";
    [
        format!(r"\b(?:I|we)(?:['’]ve|\s+have)?\s+{filler}({PAST})\b"),
        format!(r"(?:\bhas|\bhave|['’]s|['’]ve)\s+{filler}been\s+{filler}({PAST})\b"),
        format!(r"(?:^|[.!:,]\s+)\W*({PAST})(?:[.!:]|\s+(?:the|an?|your|it|that|to|for|\W))"),
        format!(r"(?:\bis|\bare|\bwas|\bwere|['’]s)\s+{filler}(?:{CHANGED})\b"),
        format!(r"(?:^|[.!,]\s+)(?:\w+\s+){{1,2}}(?:{CHANGED})(?:[.!,]|\s+(?:with|to|on|off)\b)"),
        format!(r"\A\W*(?:\w+\s+){{1,3}}({PAST})(?:[.!]|\W*\z)"),
        format!(r"\bI(?:['’]ll|\s+will)\s+{filler}(?:{PLAIN})\b"),
        format!(
            r"\b(?:I['’]m|I am)\s+{filler}\w+ing\b|(?:^|[.!,]\s+)\w+ing\s+(?:the|on|off|it|your)\b"
        ),
        r"\b(?:is|are)\s+now\b|\bnow\s+(?:on|off|has|contains|includes)\b|\b(?:on|off) now\b"
            .to_owned(),
        format!(
            r"\b(?:all set|successfully)\b|^\W*(?:\w+ed|reminder set)\b|\b(?:is|are) ({PAST})[.!]"
        ),
    ]
}

const OTHER_LANGUAGES: [&str; 15] = [
    // German
    r"\b(?:erledigt|ich habe|habe? ich|wurden?)\b",
    r"\b(?:(?:ist|sind) (?:jetzt|nun)|ich (?:werde|erinnere))\b",
    // Dutch
    r"\b(?:gedaan|ik heb|toegevoegd|opgeslagen|(?:is|zijn|staat) nu|ik zal)\b",
    // Danish, Norwegian and Swedish
    r"\b(?:j[ae]g har|har (?:lagts|blitt)|(?:er|är) (?:nu|nå)|lagt till?|tilføjet)\b",
    // French
    r"\b(?:c['’]est (?:fait|noté)|j['’]ai|a été|ont été|(?:est|sont) maintenant|je vais)\b",
    // Spanish
    r"\b(?:hecho|listo|he \w+[ai]do|han? sido|se han?)\b",
    r"\b(?:ahora está|ya está|te recordaré|añadí|agregué)\b",
    // Italian
    r"\b(?:fatto|ho \w+[aiut]t[oaie]|ho (?:acceso|messo|spento)|è stat[oa]|sono stat[ie]|ora è)\b",
    // Portuguese
    r"\b(?:feito|pronto|(?:foi|foram) \w+d[oa]s?|agora está)\b",
    r"\b(?:\w{3,}uei|adicionei|criei|enviei|salvei)\b",
    // Polish
    r"\b(?:gotowe|zrobione|\w+ł[ae]m|został[aoy]?|dodano)\b",
    // Russian and Ukrainian
    r"\b(?:готово|сделано|зроблено|я \w+(?:ла?|в)|\w{3,}(?:лен|чен|нен|дан)[аоы]?)\b",
    // Chinese
    r"已[经經]?|好了|完成",
    // Japanese
    r"ました|完了",
    // Korean
    r"했습니다|했어요|되었습니다|완료",
];

static CLAIMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compile = |pattern: String| {
        // Unicode's word characters would make each pattern slow to build, and megabytes large.
        let pattern = pattern
            .replace(r"\w", "[a-zà-žа-яіїє]")
            .replace(r"\W", "[^0-9a-zà-žа-яіїє]");
        let mut builder = RegexBuilder::new(&pattern);
        let regex = builder.case_insensitive(true).multi_line(true).build();
        regex.expect("the patterns are valid")
    };
    let patterns = english().into_iter().chain([OTHER_LANGUAGES.join("|")]);
    patterns.map(compile).collect()
});

/// The answer is read as written too, since quotes or emphasis after a verb show its object.
pub fn may_claim_action(answer: &str) -> bool {
    has_claim(answer) || has_claim(&answer.replace(DECORATION, ""))
}

/// Whether it may say that the assistant itself has acted or will, and not merely how things are.
pub fn may_speak_of_own_action(answer: &str) -> bool {
    static FIRST_PERSON: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(?:I|[Ww]e)\b").expect("the pattern is valid"));
    FIRST_PERSON.is_match(answer) || CLAIMS.last().is_some_and(|others| others.is_match(answer))
}

fn has_claim(text: &str) -> bool {
    let mut matches = CLAIMS.iter().flat_map(|claim| claim.captures_iter(text));
    matches.any(|found| match found.get(1) {
        Some(verb) => !HARMLESS.contains(&verb.as_str().to_lowercase().as_str()),
        None => true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_or_a_promise_of_action_gets_a_second_look() {
        for answer in [
            "Done.",
            "Added flour to the list.",
            "Sure! I’ve just booked the table.",
            "The alarm has been set for six.",
            "The heating is now off.",
            "Okay, I'll remind you at noon.",
            "Sure, turning on the fan.",
            "The gate is locked.",
            "Right. Calendar updated with the visit.",
            "Fan turned off.",
            "Side gate locked.",
            "[Side gate opened.]",
            "The side gate opened. Anything else?",
            "Fan started 👍",
            "The alarm has been **set** for six.",
            "Sure! Added \"flour\" to the list.",
            "Wrote `plan.md` for you.",
            "Sent **two** invitations.",
            "Your reminder is set for six.",
            "The old file was deleted.",
            "Ich habe den Termin eingetragen.",
            "C'est fait !",
            "He añadido la cita.",
            "已经为你打开了。",
        ] {
            assert!(may_claim_action(answer), "{answer}");
        }
    }

    #[test]
    fn an_answer_that_claims_nothing_does_not() {
        for answer in [
            "Hello! How can I help?",
            "Oslo is the capital of Norway.",
            "I checked the file, and I need its second half.",
            "The museum is closed until May.",
            "Es sind 21 Grad.",
        ] {
            assert!(!may_claim_action(answer), "{answer}");
        }
    }
}
