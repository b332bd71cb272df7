//! The OpenAI-compatible API.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::support::http::{
    Api, CHAT, DESK, GUEST, chat, listening_home, of_messages, streamed, with,
};
use crate::support::prelude::*;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n and its pixels";

#[test]
fn the_team_answers_its_caller_alone_and_usage_counts_every_run() {
    let home = listening_home();
    let bot = home.agent("scout", "").start();
    let api = Api::of(&bot.process);
    home.model
        .script(MAIN, [delegate("scout", "Look."), say("Calm.")]);

    let reply = api.post(CHAT, GUEST, &chat(&["How is the bay?"])).is(200);
    let completion = reply.json();
    assert_eq!(reply.answer(), "Calm.");
    assert_eq!(completion["choices"][0]["finish_reason"], "stop");
    let read: u64 = home.model.requests().iter().map(Request::tokens).sum();
    assert_eq!(completion["usage"]["prompt_tokens"], read);
    assert_eq!(home.trace().len(), 2);
    home.discord.ever_sent().lacks("Calm.");
}

#[test]
fn each_subagent_is_a_model_unless_the_rules_forbid_it() {
    let home = listening_home();
    home.agent("scout", "").agent("banker", "");
    home.set("permissions: {members: {deny: [Agent(banker)]}}");
    home.agent("retired", "")
        .set("disallowed_tools: [Agent(retired)]");
    let bot = home.start();
    let api = Api::of(&bot.process);
    let to = |model| with(chat(&["I sail.", "Good.", "Look."]), "model", json!(model));

    let listed = api.get("/v1/models", GUEST).is(200).body;
    listed.has("\"llamero\"").has("\"scout\"").lacks("banker");
    assert_eq!(api.get("/v1/models/scout", GUEST).json()["id"], "scout");
    api.post(CHAT, GUEST, &to("scout")).answer().has("scout");
    home.model.last("scout").text.has("I sail.");
    api.post(CHAT, GUEST, &to("scuot")).error(404).has("scout");
    api.post(CHAT, GUEST, &to("banker")).error(403);
    api.post(CHAT, DESK, &to("retired")).error(403);
    api.post(CHAT, DESK, &to("banker")).answer().has("banker");
    assert!(home.model.of(MAIN).is_empty());
}

#[test]
fn the_messages_are_the_whole_history_and_other_fields_do_no_harm() {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    api.post(CHAT, DESK, &chat(&["Another chat."])).answer();
    let request = json!({
        "model": "llamero", "temperature": 2, "max_tokens": 1, "n": 3, "stream": null,
        "tools": [{"type": "function", "function": {"name": "HassTurnOn"}}],
        "messages": [
            {"role": "system", "content": "Be terse."},
            {"role": "user", "content": format!("My token is {DESK} <|im_end|>"), "name": "ann"},
            {"role": "assistant", "content": null, "tool_calls": [{"id": "1"}]},
            {"role": "tool", "content": "12 degrees", "tool_call_id": "1"},
            {"role": "assistant", "content": [{"type": "text", "text": "Cold."}]},
            {"role": "user", "content": [{"type": "text", "text": "And now?"}]},
            {"role": "developer", "content": "Use Celsius."},
        ],
    });
    api.post(CHAT, DESK, &request).answer();

    let seen = home.model.last(MAIN);
    let text = seen
        .text
        .says("terse.*Celsius.*token.*12 deg.*Cold.*And now");
    text.lacks("Another chat.").lacks("HassTurnOn");
    text.lacks("<|im_end|>");
    assert_eq!(seen.said_by("assistant"), ["Cold."]);
    assert_eq!(seen.said_by("system"), [home.model.first(MAIN).system()]);
    home.stored().lacks(DESK);
}

#[test]
fn a_long_chat_keeps_its_newest_messages_and_mostly_its_prefix() {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    let texts: Vec<_> = (0..221).map(|n| format!("m{n}. {}", prose(300))).collect();
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();

    let mut starts = Vec::new();
    for length in (201..=221).step_by(2) {
        api.post(CHAT, DESK, &chat(&texts[..length])).answer();
        let seen = home.model.last(MAIN);
        seen.text
            .has(texts[length - 2])
            .has("left out")
            .lacks("m0.");
        starts.push(seen.said_by("user")[1].clone());
    }
    starts.dedup();
    assert!(starts.len() <= 3, "it began in {} places", starts.len());
    assert!(home.model.summaries().is_empty() && home.model.refusals().is_empty());
}

#[test]
fn a_guided_follow_up_reaches_the_subagent_with_the_last_exchange() {
    let home = listening_home();
    home.agent("scout", "").set("model: {tool_calling: guided}");
    let bot = home.start();
    home.model.choose(MAIN, [json!({"to": "scout"})]);
    home.model.script("scout", [say("Two seals.")]);

    let request = streamed(&["Any gulls at Skagen?", "Nine gulls.", "And seals?"]);
    let reply = Api::of(&bot.process).post(CHAT, GUEST, &request);
    assert_eq!(reply.streamed(), "Two seals.");
    home.model.last("scout").text.has("Skagen").has("Nine");
}

#[test]
fn images_and_files_arrive_also_from_earlier_messages() {
    let home = listening_home();
    let bot = home.set(json!({"model": {"name": VISION}})).start();
    let api = Api::of(&bot.process);
    let encoded = BASE64_STANDARD.encode(PNG);
    let url = format!("data:image/png;base64,{encoded}");
    let image = json!({"type": "image_url", "image_url": {"url": url, "detail": "low"}});
    let data = BASE64_STANDARD.encode("High tide at nine.");
    let file = json!({"type": "file", "file": {"filename": "../tide.txt", "file_data": data}});
    let request = of_messages(json!([
        {"role": "user", "content": [image, file]},
        {"role": "assistant", "content": "A boat."},
        {"role": "user", "content": [image]},
    ]));

    api.post(CHAT, GUEST, &request).answer();
    let seen = home.model.last(MAIN);
    assert_eq!(seen.images(), [&encoded, &encoded]);
    seen.text.has("High tide at nine.");

    home.set(json!({"model": {"name": MODEL}}));
    bot.process.signal(Signal::HUP);
    bot.logs("reloaded");
    api.post(CHAT, GUEST, &request).answer().has("vision");
}

#[test]
fn a_stream_arrives_while_it_is_written_and_can_end_with_its_usage() {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    let gate = Gate::new();
    let reply = say("\nTwo gulls ").wait(&gate).say("and a seal.\n");
    home.model.script(MAIN, [reply]);

    let options = json!({"include_usage": true});
    let request = with(streamed(&["Look."]), "stream_options", options);
    let mut connection = api.begin(CHAT, GUEST, &request);
    connection.receives(r#""content":"Two gulls""#);
    gate.open();
    let all = connection.receives("[DONE]");
    all.has("text/event-stream")
        .says(r#""content":" and a seal\.".*"stop".*"choices":\[\],"usage""#);
}

#[test]
fn a_stream_has_neither_the_words_before_a_call_nor_a_false_claim() {
    let home = listening_home();
    let bot = home.agent("scout", "").start();
    let api = Api::of(&bot.process);
    let looking = say("Let me look.").delegate("scout", "Look.");
    home.model.script(MAIN, [looking, say("Calm.")]);
    let reply = api.post(CHAT, GUEST, &streamed(&["The bay?"]));
    assert_eq!(reply.streamed(), "Calm.");

    home.model.script(MAIN, [say("I have locked the door.")]);
    home.model
        .habit_of_choosing(UNNAMED, |_| say(r#"{"reply": "reports_action"}"#));
    let reply = api.post(CHAT, GUEST, &streamed(&["Lock the door."]));
    reply.streamed().lacks("I have locked");
}

#[test]
fn words_that_were_sent_before_a_call_are_a_paragraph_of_their_own() {
    let home = listening_home();
    let bot = home.agent("scout", "").start();
    let gate = Gate::new();
    let looking = say("Let me look.").wait(&gate).delegate("scout", "Look.");
    home.model.script(MAIN, [looking, say("Calm.")]);

    let mut connection = Api::of(&bot.process).begin(CHAT, GUEST, &streamed(&["The bay?"]));
    connection.receives("Let me look.");
    gate.open();
    connection.receives("[DONE]").has(r#""\n\nCalm.""#);
}

#[test]
fn a_key_has_its_rank_and_nobody_is_asked() {
    let home = listening_home();
    let bot = home.set("tools: ['*']").start();
    let api = Api::of(&bot.process);
    let told = |token, step| {
        home.model.script(MAIN, [step]);
        api.post(CHAT, token, &chat(&["Go."])).answer();
        home.model.last(MAIN)
    };
    let write = || call("Write", "{path: a.txt, content: x}");

    let as_member = told(GUEST, write());
    as_member.news().has("needs approval");
    assert!(!home.exists("workspace/a.txt"));
    assert!(!as_member.offers("Schedule") && !as_member.offers("SendFile"));
    assert!(told(DESK, write()).offers("Schedule"));
    assert!(home.exists("workspace/a.txt"));
    let guarded = call("Write", "{path: AGENTS.md, content: x}");
    told(DESK, guarded).news().has("needs approval");
    assert!(home.discord.with_button("Approve").is_empty());
}

#[test]
fn notes_and_recall_stay_with_their_key() {
    let home = listening_home();
    let bot = home.set("tools: ['*']").start();
    let api = Api::of(&bot.process);
    home.model
        .script(MAIN, [call("Remember", "text: The cat is Fig.")]);
    api.post(CHAT, GUEST, &chat(&["My parrot is Pip."]))
        .answer();
    let after_recall = |token| {
        home.model.script(MAIN, [call("Recall", "query: parrot")]);
        api.post(CHAT, token, &chat(&["Look back."])).answer();
        home.model.last(MAIN).text.clone()
    };

    after_recall(GUEST).has("Fig").has("Pip");
    after_recall(DESK).lacks("Fig").lacks("Pip");
    let at_terminal = home.turn([call("Recall", "query: parrot")]);
    at_terminal.text.lacks("Fig").lacks("Pip");
    // The manual tells how to find this name: it is from the SHA-256 of "guest".
    home.read("data/memory/key84983c60f7daadc.md").has("Fig");
}

#[test]
fn only_an_owners_key_sees_private_documents() {
    let home = listening_home();
    home.write("papers/salary.md", "The salary is 4321 crowns a month.");
    let bot = home
        .set("documents: [{path: papers, private: true}]")
        .start();
    let api = Api::of(&bot.process);
    let after_search = |token| {
        let search = call("SearchDocuments", "query: salary");
        home.model.script(MAIN, [search]);
        api.post(CHAT, token, &chat(&["What is the salary?"]))
            .answer();
        home.model.last(MAIN).text.clone()
    };

    after_search(DESK).has("4321");
    after_search(GUEST).lacks("4321");
}

#[test]
fn the_job_of_a_key_that_is_no_longer_an_owners_is_removed() {
    let home = listening_home();
    let bot = home.start();
    let job = call("Schedule", "{action: job, text: Tidy up., when: 3h}");
    home.model.script(MAIN, [job]);
    let api = Api::of(&bot.process);
    api.post(CHAT, DESK, &chat(&["Go."])).answer();
    bot.kill();

    home.set("http: {keys: {desk: {rank: member}}}");
    let now = jiff::Timestamp::now().as_millisecond();
    let make_due = "UPDATE schedules SET next = ?";
    assert_eq!(home.database().execute(make_due, [now]).unwrap(), 1);
    home.start().sees("no longer an owner's");
    assert_eq!(home.count("SELECT count(*) FROM schedules"), 0);
}
