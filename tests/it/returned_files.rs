//! Pictures and files from a subagent's server.

use crate::support::mcp::tool;
use crate::support::prelude::*;

/// A home whose porter has a camera, which sends "pixels", and a map, which sends "a map".
fn home() -> Home {
    let home = Home::new();
    let sending = |name, data| {
        let mut tool = tool(name, "");
        tool["result"] =
            json!({"content": [{"type": "image", "mimeType": "image/png", "data": data}]});
        tool
    };
    let tools = [sending("camera", "cGl4ZWxz"), sending("map", "YSBtYXA=")];
    let server = home.mcp("door", json!({"tools": tools}));
    home.agent("porter", json!({"mcp_servers": [server.entry()]}));
    home
}

fn posted_files(home: &Home) -> Vec<Vec<u8>> {
    let posts = home.discord.posts(GENERAL).into_iter();
    let files = posts.flat_map(|post| post.files);
    files.map(|(_, bytes)| bytes).collect()
}

#[test]
fn only_the_last_rounds_file_is_posted() {
    let home = home();
    let steps = [
        call("mcp__door__map", ""),
        call("mcp__door__camera", ""),
        say("Nobody."),
    ];
    home.model.script("porter", steps);
    let bot = home.start();
    bot.turn(owner("Who is there?"), [delegate("porter", "Look.")]);
    bot.rest();
    assert_eq!(posted_files(&home), [b"pixels"]);
}

#[test]
fn a_file_that_was_sent_is_not_posted_again() {
    let home = home();
    home.model
        .script("porter", [call("mcp__door__camera", ""), say("Nobody.")]);
    let bot = home.start();
    bot.turn(owner("Who is there?"), [delegate("porter", "Look.")]);
    bot.rest();

    let result = home.model.last("porter").results().remove(0);
    let (_, path) = result.rsplit_once("Saved a file: ").unwrap();
    home.model
        .script("porter", [call("mcp__door__camera", ""), say("Still.")]);
    let send = call("SendFile", json!({"path": path.trim()}));
    bot.turn(owner("And now?"), [delegate("porter", "Again."), send]);
    bot.rest();
    assert_eq!(posted_files(&home), [b"pixels", b"pixels"]);
}
