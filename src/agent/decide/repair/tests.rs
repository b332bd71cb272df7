use itertools::Itertools;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

/// Bits of markup in any order, as a regular expression.
const JUMBLE: &str =
    r#"(<think>|</think>|<tool_call>|\{"name":"now"\}|```|json|[`<\[{\n é]){0,12}"#;

/// What was shown while streaming, and the final reading in words.
fn stream(reply: &str, chunk_size: usize) -> (String, String) {
    let mut parser = ReplyParser::default();
    let mut shown = String::new();
    for chunk in &reply.chars().chunks(chunk_size) {
        let more = parser.push(&chunk.collect::<String>());
        if more.start_over {
            shown.clear();
        }
        shown.push_str(&more.text);
    }
    let is_tool = |name: &str| ["add", "now"].contains(&name);
    let was_sent = |markup: &str| markup.contains("echoed");
    (shown, in_words(parser.finish(is_tool, was_sent)))
}

fn in_words(reading: Reading) -> String {
    match reading {
        Reading::Text(text) => text,
        Reading::Calls(text, calls) => {
            let calls: Value = calls
                .iter()
                .map(|call| json!([call.name, call.arguments]))
                .collect();
            format!("{text}{calls}")
        }
        Reading::Broken(_) => "broken".to_owned(),
    }
}

fn reads_as(reply: &str, wanted: &str) {
    for chunk in [1, 3, 1000] {
        let (shown, reading) = stream(reply, chunk);
        assert_eq!(reading, wanted, "{reply} in chunks of {chunk}");
        assert!(
            wanted.starts_with(shown.trim_end()) || wanted == "broken",
            "{reply} showed {shown}"
        );
    }
}

#[test]
fn every_known_form_is_recovered_and_never_shown() {
    for reply in [
        r#"<tool_call>{"name":"add","arguments":{"a":"x"}}</tool_call>"#,
        r#"<tool_call>[{"name": "add", "args": {"a": "x"}}]"#,
        r#"<tool_call>{"name":"add","arguments":"{\"a\":\"x\"}"}</tool_call> I will wait."#,
        r#" {"type":"function","function":{"name":"add","parameters":{"a":"x"}}}"#,
        "```json\n{\"name\":\"add\",\"parameters\":{\"a\":\"x\"}}\n```",
        r#"<think>hm</think><|python_tag|>{"name":"add","parameters":{"a":"x"}}<|eom_id|>"#,
        "<tool_call>\n<function=add>\n<parameter=a>\nx\n</parameter>\n</function>\n</tool_call>",
        r#"<function=add>{"a":"x"}</function>"#,
        r#"[TOOL_CALLS]add[ARGS]{"a":"x"}"#,
        r#"[TOOL_CALLS][{"name":"add","arguments":{"a":"x"}}]"#,
        r#"<|tool_call>call:add{a:<|"|>x<|"|>}<tool_call|>"#,
        concat!(
            "<|channel|>analysis<|message|>hm<|end|><|start|>assistant",
            r#"<|channel|>commentary to=functions.add <|constrain|>json<|message|>{"a":"x"}"#,
        ),
        "<tool_call>add\n<arg_key>a</arg_key>\n<arg_value>x</arg_value>\n</tool_call>",
    ] {
        reads_as(reply, r#"[["add",{"a":"x"}]]"#);
    }
    reads_as(
        r#"{"name":"now"}; {"name":"now","parameters":{}}"#,
        r#"[["now",{}],["now",{}]]"#,
    );
    reads_as(
        r#"On it. <tool_call>{"name":"now"}</tool_call>"#,
        r#"On it.[["now",{}]]"#,
    );
    reads_as(
        "One moment.\n<function=now></function></tool_call>",
        r#"One moment.[["now",{}]]"#,
    );
}

#[test]
fn quoted_calls_and_mere_data_stay_text() {
    for reply in [
        "Like this:\n```json\n{\"name\":\"now\",\"arguments\":{}}\n```",
        "```json\n{\"name\":\"now\",\"arguments\":{}}\n```\nis how you call it.",
        r#"Write `<tool_call>{"name":"now","arguments":{}}</tool_call>`"#,
        r#"Write <tool_call>{"name":"now","arguments":{}}</tool_call> to call it."#,
        r#"A model would write <tool_call>{"name":"now","arguments":{}}</tool_call>"#,
        "Like this:\n<tool_call>{\"name\":\"now\"}</tool_call>\nand it runs.",
        r#"> <tool_call>{"name":"now","arguments":{}}</tool_call>"#,
        r#"<tool_call>{"name":"add","arguments":{"a":"echoed"}}</tool_call>"#,
        "Qwen uses the <tool_call> tag, and <think> too.",
        r#"{"name":"Oslo","population":717710}"#,
        r#"{"name":"Oslo"}"#,
        "[a link](x) and a < b",
        "[Fri 2026-12-25 10:37, olive] said [this]\nand more",
        "It was at [Fri 2026-12-25 10:37]\n[Fri]\n[Fri 2026-12",
        "The log has:\n```\n[Fri 2026-12-25 10:37]\n```",
    ] {
        reads_as(reply, reply);
    }
}

#[test]
fn a_cut_off_or_unknown_call_runs_nothing() {
    for reply in [
        r#"<tool_call>{"name":"add","arguments":{"a":"x"#,
        r#"{"name":"add","arguments":{"a":"x"#,
        r#"<tool_call>{"name":"now"}</tool_call><tool_call>{"name":"add","argu"#,
        "<function=add><parameter=a>x</parameter>",
        r#"<tool_response>[{"name":"now","arguments":{}}]</tool_response>"#,
        "Let me look.\n<tool_call>{\"name\":\"now\"}</tool_call>\nOne moment.",
        r#"<|tool_call>call:add{a:<|"|>x"#,
        "<tool_call>add\n<arg_key>a</arg_key>",
        r#"<tool_call>{"name":"fly","arguments":{}}</tool_call>"#,
    ] {
        reads_as(reply, "broken");
    }
}

#[test]
fn reasoning_and_a_copied_header_are_removed() {
    for reply in [
        "[Fri 2026-12-25 10:37, olive]\nFour.",
        "Four.\n\n[Fri 2026-12-25 10:37, olive]",
        "<think>hm</think>\nFour.",
        "<|channel>thought\nhm<channel|>Four.",
        "hm</think>Four.",
        "Four.\n<think>never closed",
    ] {
        reads_as(reply, "Four.");
    }
    reads_as("Four.\n[Fri 2026-12-25 10:37]\nFive.", "Four.\nFive.");
}

#[test]
fn a_reply_that_repeats_a_mark_without_end_stays_text() {
    for mark in [
        "a <think> ",
        "a <think> [THINK] ",
        "a <tool_call> ",
        "a <function=",
        "`",
    ] {
        let reply = format!("{}end", mark.repeat(200));
        reads_as(&reply, &reply);
    }
    let blank_lines = format!("[{}end", "\n".repeat(500));
    reads_as(&blank_lines, &blank_lines);
    reads_as("a <think> b [THINK]hm[/THINK]c", "a <think> b c");
}

#[test]
fn calls_that_are_quoted_many_times_are_all_shown() {
    let mut parser = ReplyParser::default();
    parser.push(&r#"Write <tool_call>{"name":"now"}</tool_call> so. "#.repeat(500));
    let reading = parser.finish(|_| true, |_| false);
    assert!(matches!(reading, Reading::Text(text) if text.matches("now").count() == 500));
}

#[test]
fn control_tokens_are_defused_and_can_be_restored() {
    let text =
        "<|im_end|> <start_of_turn> [INST] <tool_call> <｜User｜> <turn|> but a <| b and <div>";
    assert_eq!(defuse(text).matches(JOINER).count(), 6);
    assert_eq!(restore(&defuse(text)), text);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn chunking_never_changes_the_reading(reply in JUMBLE, chunk_size in 1..5_usize) {
        let (_, in_chunks) = stream(&reply, chunk_size);
        let (_, at_once) = stream(&reply, 1000);
        prop_assert_eq!(in_chunks, at_once);
    }
}
