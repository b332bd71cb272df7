//! Links to Discord messages.

use crate::support::prelude::*;

fn link(message: &Message) -> String {
    let Message { channel, id, .. } = message;
    format!("What is this? https://discord.com/channels/{GUILD}/{channel}/{id}")
}

/// Without `WebFetch`, so that no mistake could reach the real Discord.
fn home() -> Home {
    let home = Home::new();
    home.set("tools: [Write]");
    home
}

#[test]
fn a_linked_message_is_read_and_brings_the_guard() {
    let home = home();
    let bot = home.start();
    let post = member("The gate code is 4471.").at(RANDOM).unaddressed();
    let linked = home.discord.post(post);
    bot.turn(owner(&link(&linked)).dm(), []).news().has("4471");

    let write = call("Write", "{path: a.txt, content: a}");
    bot.begin(owner(&link(&linked)), [write]);
    bot.button("Approve");
    home.model.last(MAIN).news().has("4471").has("<https://");
}

#[test]
fn a_link_leaks_no_dm_and_no_private_thread() {
    let home = home();
    let bot = home.start();
    let thread = home.discord.new_thread(GENERAL, true);
    for post in [
        stranger("It is 4471.").dm(),
        owner("It is 4471.").at(thread),
    ] {
        let linked = home.discord.post(post.unaddressed());
        bot.turn(owner(&link(&linked)), [])
            .news()
            .has("not everyone here may see it")
            .lacks("4471");
    }
}
