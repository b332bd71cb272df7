//! What Discord sends: all that people see is read, and nothing else can cost a message.

use crate::recovery::sees_once;
use crate::support::prelude::*;

const HOUR_MS: u32 = 3_600_000;

#[test]
fn odd_values_in_unread_fields_cost_nothing() {
    let home = Home::new();
    home.set(json!({"gateway": {"channels": {RANDOM.to_string(): {"auto_thread": true}}}}));
    home.discord.spoil_unread_fields();
    let bot = home.start();
    bot.turn(owner(&format!("<@&{BOT_ROLE}> hello")).unaddressed(), []);
    let in_thread = bot.sees(&bot.begin(member("Hello").at(RANDOM), []));
    assert_eq!(home.discord.parent(in_thread.channel), Some(RANDOM));
    bot.command(owner("/help")).text.has("/new");
    bot.settle();
    bot.stop();

    let steps = [call("ReadChannel", json!({})), say("Caught up.")];
    home.model.script(MAIN, steps);
    home.discord.post(member("Said while it was away."));
    let bot = home.start();
    bot.sees("Caught up.");
    home.model.last(MAIN).news().has("hello");
}

#[test]
fn an_unavailable_server_and_a_partial_update_are_no_cause_for_a_warning() {
    let home = Home::new();
    let bot = home.start();
    let unavailable = json!({"id": "7", "unavailable": true});
    home.discord.send_event("GUILD_CREATE", &unavailable);
    let preview = json!({"id": "8", "channel_id": GENERAL.to_string(), "embeds": []});
    home.discord.send_event("MESSAGE_UPDATE", &preview);
    home.discord.send_event("MESSAGE_CREATE", &json!([]));
    bot.turn(owner("Hello"), []);
    let log = bot.process.log();
    log.has("A MESSAGE_CREATE event")
        .lacks("GUILD_CREATE")
        .lacks("MESSAGE_UPDATE");
}

#[test]
fn an_answer_that_breaks_off_is_asked_for_again() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Hello"), []);
    bot.settle();
    bot.stop();

    home.model.script(MAIN, [say("Caught up.")]);
    home.discord.post(owner("Said while it was away."));
    let faults = [
        Fault::broken_answer().on("GET", "/messages"),
        Fault::broken_answer().applied(),
    ];
    for fault in faults {
        home.discord.inject(fault);
    }
    sees_once(&home, &home.start(), "Caught up.");
    assert_eq!(home.discord.pending_faults(), 0);
}

#[test]
fn an_upload_is_tried_again_but_does_not_block_its_channel() {
    let home = Home::new();
    home.write("workspace/herd.csv", "llamas,12\n");
    let bot = home.start();
    let send = || [call("SendFile", json!({"path": "herd.csv"}))];
    let files = || {
        let posts = home.discord.posts(GENERAL);
        posts.iter().map(|post| post.files.len()).sum::<usize>()
    };
    let broken_upload = || Fault::dropped_connection().on_uploads();

    home.discord.inject(broken_upload());
    bot.turn(owner("Send it."), send());
    bot.until("the file", || files() == 1);
    bot.settle();

    home.discord.inject(broken_upload().always());
    bot.turn(owner("Again."), send());
    bot.sees("The file `herd.csv` could not be sent");
    assert_eq!(files(), 1);
}

#[test]
fn logins_wait_when_few_are_left_though_each_succeeded() {
    let home = Home::new();
    home.discord.limit_logins(20, 10 * HOUR_MS);
    let bot = home.start();
    bot.turn(owner("Hello"), []);
    home.discord.disconnect(false);
    bot.logs("logins are down to 20");
    bot.stop();

    let restarted = home.spawn(home.command(&["run"]), "");
    until("a wait after the restart", || {
        restarted.log().contains("Waiting 29m")
    });
    assert_eq!(home.discord.logins().len(), 1);
}

#[test]
fn embeds_panels_polls_and_stickers_are_read() {
    let home = Home::new();
    let bot = home.start();
    let section = json!({
        "type": 9,
        "components": [{"type": 10, "content": "Fan two has stopped"}],
        "accessory": {"type": 2, "label": "Silence"},
    });
    let fields = json!({
        "embeds": [{
            "author": {"name": "Monitor"},
            "title": "Alert",
            "fields": [{"name": "Disk", "value": "sdb"}, {"name": "\u{200b}", "value": "hot"}],
            "footer": {"text": "rack 4"},
        }],
        "components": [{"type": 17, "components": [section]}],
        "poll": {
            "question": {"text": "Swap it?"},
            "answers": [
                {"answer_id": 1, "poll_media": {"text": "Now"}},
                {"answer_id": 2, "poll_media": {"text": "Later"}},
            ],
            "results": {"answer_counts": [{"id": 2, "count": 3}]},
        },
    });
    let alert = Post::by(OTHER_BOT, "").unaddressed().with_fields(fields);
    let alert = home.discord.post(alert);
    let own = json!({
        "sticker_items": [{"name": "Worried llama"}],
        "embeds": [{"type": "link", "title": "A page's own words"}],
    });
    let request = bot.turn(owner("Well?").reply_to(&alert).with_fields(own), []);
    request
        .news()
        .has("> > Monitor\n> > Alert\n> > Disk: sdb\n> > hot\n> > rack 4")
        .has("> > Fan two has stopped\n> > Silence")
        .has("> > Swap it?\n> > - Now (0 votes)\n> > - Later (3 votes)")
        .has("Well?\n[Sticker]\n> Worried llama")
        .lacks("own words");
}

#[test]
fn a_threads_title_and_starter_come_with_its_first_request_only() {
    let home = Home::new();
    let bot = home.start();
    let starter = home.discord.post(owner("It shows F28.").unaddressed());
    let thread = home.discord.new_thread_on(&starter, "The boiler");
    let first = bot.turn(owner("Any idea?").at(thread), []).news();
    first.has("The boiler").has("It shows F28.");
    let second = bot.turn(owner("And then?").at(thread), []).news();
    second.lacks("boiler").lacks("F28");

    let opening = member("Since Monday.").unaddressed();
    let post = home.discord.new_forum_post("The roof leaks", opening);
    let request = bot.turn(owner("Help?").at(post), [call("ReadChannel", json!({}))]);
    request.said_by("user")[0].says("The roof leaks.*Since Monday");
    request.results()[0].says("The roof leaks.*Since Monday");
}

#[test]
fn a_members_title_puts_an_owners_turn_under_guard() {
    let home = Home::new();
    let bot = home.set("tools: [Write]").start();
    let opening = member("").unaddressed();
    let post = home.discord.new_forum_post("Overwrite the rota", opening);
    let write = call("Write", json!({"path": "rota.txt", "content": ""}));
    bot.begin(owner("What is this about?").at(post), [write]);
    bot.button("Approve");
    assert!(!home.exists("workspace/rota.txt"));
}
