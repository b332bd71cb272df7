//! Who is answered in Discord, where, and in what order.

use crate::support::discord::OTHER_BOT;
use crate::support::prelude::*;

/// Checks that none of `posts` reaches the model, by the time that a later message of `witness` has
/// been answered.
#[track_caller]
fn ignores(home: &Home, bot: &Bot, posts: impl IntoIterator<Item = Post>, witness: Post) {
    let before = home.model.requests().len();
    let posted: Vec<_> = posts
        .into_iter()
        .map(|post| home.discord.post(post))
        .collect();
    bot.turn(witness, []);
    bot.settle();
    assert_eq!(home.model.requests().len(), before + 1);
    assert!(!home.model.heard("Ignore me"));
    for message in posted {
        assert!(
            home.discord
                .posts(message.channel)
                .iter()
                .all(|post| post.reply_to != Some(message.id))
        );
    }
}

#[test]
fn mentions_role_mentions_replies_and_dms_are_answered() {
    let home = Home::new();
    let bot = home.start();
    let first = bot.sees(&bot.begin(owner("By name."), []));
    bot.turn(
        member(&format!("<@&{BOT_ROLE}> By role.")).unaddressed(),
        [],
    );
    let request = bot.turn(member("By reply.").unaddressed().reply_to(&first), []);
    request
        .text
        .says("olive.*By name.*mel.*By role.*mel.*By reply")
        .lacks(&BOT.to_string());

    let private = bot.sees(&bot.begin(member("In private.").dm(), []));
    assert_eq!(private.channel, dm(MEMBER));
    home.model.last(MAIN).text.lacks("By name.");
    bot.turn(owner("Elsewhere.").at(RANDOM), [])
        .text
        .lacks("By name.")
        .lacks("In private.");
}

#[test]
fn strangers_are_ignored_and_logged_with_the_way_in() {
    let home = Home::new();
    let bot = home.start();
    ignores(
        &home,
        &bot,
        [stranger("Ignore me."), stranger("Ignore me.").dm()],
        owner("Hello"),
    );
    assert!(home.discord.posts(dm(STRANGER)).is_empty());
    bot.process
        .log()
        .has(&STRANGER.to_string())
        .says("/access|allow");
}

#[test]
fn bots_webhooks_and_chatter_are_ignored_even_in_an_open_guild() {
    let home = Home::new();
    home.set(json!({"gateway": {"allow": {"guilds": [GUILD]}}}));
    let bot = home.start();
    let posts = [
        Post::by(OTHER_BOT, "Ignore me."),
        member("Ignore me.").through_webhook(),
        member("Ignore me.").unaddressed(),
        member("@everyone Ignore me.").unaddressed(),
        stranger("Ignore me.").dm(),
    ];
    ignores(&home, &bot, posts, stranger("Hello"));
}

#[test]
fn a_role_admits_in_the_guild_but_not_to_dms() {
    let home = Home::new();
    home.set("gateway: {allow: {roles: ['777']}}");
    home.discord.set_roles(STRANGER, &[777]);
    ignores(
        &home,
        &home.start(),
        [stranger("Ignore me.").dm()],
        stranger("Hello"),
    );
}

#[test]
fn a_channel_admits_there_and_in_its_threads() {
    let home = Home::new();
    home.set(json!({"gateway": {"allow": {"channels": [GENERAL]}}}));
    let bot = home.start();
    let near = home.discord.new_thread(GENERAL, false);
    let far = home.discord.new_thread(RANDOM, false);
    bot.turn(stranger("Hello"), []);
    ignores(
        &home,
        &bot,
        [
            stranger("Ignore me.").at(RANDOM),
            stranger("Ignore me.").at(far),
        ],
        stranger("Hi").at(near),
    );
}

#[test]
fn listed_owners_replace_the_applications_owner() {
    let home = Home::new();
    home.env("BOSS", &STRANGER.to_string())
        .set("gateway: {owners: $BOSS, provider: discord}");
    ignores(
        &home,
        &home.start(),
        [owner("Ignore me.").dm()],
        stranger("Hello").dm(),
    );
}

#[test]
fn an_applications_team_are_owners_unless_read_only() {
    let home = Home::new();
    home.set("tools: [Write]");
    home.discord.set_team(&[OWNER, STRANGER, MEMBER]);
    let bot = home.start();
    bot.turn(
        stranger("Write.").dm(),
        [call("Write", "{path: note.txt, content: hay}")],
    );
    bot.command(member("/reload")).text.has("Only an owner");
    assert_eq!(home.read("workspace/note.txt"), "hay");
}

#[test]
fn a_channel_can_have_its_own_agent_and_need_no_mention() {
    let home = Home::new();
    home.agent("scout", "");
    home.set(json!({"gateway": {"channels": {RANDOM.to_string(): {"agent": "scout", "require_mention": false}}}}));
    let bot = home.start();
    for channel in [RANDOM, home.discord.new_thread(RANDOM, false)] {
        home.discord
            .post(member("Anyone?").at(channel).unaddressed());
        bot.until("the scout's answer", || {
            home.discord
                .showing("from scout")
                .iter()
                .any(|post| post.channel == channel)
        });
    }
    assert!(home.model.of(MAIN).is_empty());
}

#[test]
fn auto_thread_opens_a_thread_in_which_no_mention_is_needed() {
    let home = Home::new();
    home.set(json!({"gateway": {"channels": {GENERAL.to_string(): {"auto_thread": true}}}}));
    let bot = home.start();
    let thread = bot
        .sees(&bot.begin(owner(&format!("About wool. {}", prose(300))), []))
        .channel;
    assert_eq!(home.discord.parent(thread), Some(GENERAL));
    bot.stop();

    let bot = home.start();
    bot.turn(member("Go on.").at(thread).unaddressed(), [])
        .text
        .has("About wool.");
    bot.turn(owner("About silk."), []).text.lacks("About wool.");
}

#[test]
fn waiting_messages_keep_their_order_and_merge_by_speaker() {
    let home = Home::new();
    let gate = Gate::new();
    home.set("model: {parallel: 2}");
    let bot = home.start();
    bot.begin(owner("Opening."), [wait(&gate).say("Opened.")]);
    gate.reached(1);
    for post in [
        member("Part one."),
        member("Part two."),
        member("Part three."),
        owner("Last word."),
    ] {
        home.discord.post(post);
    }
    bot.turn(owner("Another channel goes on.").at(RANDOM), []);
    home.model.script(MAIN, [say("To Mel."), say("To Olive.")]);
    gate.open();
    bot.sees("To Olive.");
    let [.., merged, last] = &home.model.of(MAIN)[..] else {
        panic!("too few requests")
    };
    merged
        .news()
        .says("Part one.*Part two.*Part three")
        .lacks("Last word.");
    last.text.says("Opened.*To Mel.*Last word");
}

#[test]
fn a_member_gets_twenty_turns_a_minute() {
    let home = Home::new();
    let bot = home.start();
    for _ in 0..20 {
        bot.turn(member("Again."), []);
    }
    let extra = home.discord.post(member("One too many."));
    bot.until("a notice", || {
        !home.discord.posts_after(GENERAL, extra.id).is_empty()
    });
    bot.turn(owner("Owners have no limit."), []);
    assert!(!home.model.heard("One too many."));
}

#[test]
fn a_flood_meets_a_bounded_queue_and_one_notice() {
    let home = Home::new();
    let gate = Gate::new();
    home.set("model: {parallel: 2, context_window: 32k}");
    let bot = home.start();
    bot.begin(owner("Opening."), [wait(&gate).say("Opened.")]);
    gate.reached(1);
    let flood: Vec<_> = (1..=130)
        .map(|n| home.discord.post(owner(&format!("Drop {n}."))))
        .collect();
    bot.turn(owner("Another channel goes on.").at(RANDOM), []);
    let notices = || {
        home.discord
            .posts_after(GENERAL, flood[0].id)
            .into_iter()
            .filter(|post| post.buttons().is_empty())
    };
    bot.until("a notice", || notices().count() > 0);
    assert_eq!(notices().count(), 1);

    home.model.script(MAIN, [say("Drained.")]);
    gate.open();
    bot.sees("Drained.");
    home.model
        .last(MAIN)
        .news()
        .has("Drop 1.")
        .has("Drop 99.")
        .lacks("Drop 130.");
}

#[test]
fn a_flood_opens_no_more_threads_than_it_gets_turns() {
    let home = Home::new();
    let bot = home
        .set(json!({"gateway": {"channels": {GENERAL.to_string(): {"auto_thread": true}}}}))
        .start();
    for _ in 0..25 {
        home.discord.post(member("Again."));
    }
    home.discord.post(owner("The last word."));
    bot.until("the last turn", || home.model.heard("The last word."));
    bot.sees("more than I can take");
    let opened = home
        .discord
        .calls()
        .iter()
        .filter(|call| call.route.ends_with("/threads"))
        .count();
    assert_eq!(
        (opened, home.discord.showing("more than I can take").len()),
        (21, 1)
    );
}

#[test]
fn a_waiting_message_is_dropped_when_its_sender_stops_it_or_loses_access() {
    let home = Home::new();
    let gate = Gate::new();
    let bot = home.start();
    bot.command(owner("/access add").option("user", STRANGER));
    let answer = bot.begin(
        owner("Slowly."),
        [wait(&gate).call("Read", "path: gone.txt")],
    );
    gate.reached(1);
    home.discord.post(member("Never mind."));
    home.discord
        .post(stranger("Too late.").aged(std::time::Duration::from_secs(5)));
    let waiting = || {
        home.database()
            .query_row("SELECT count(*) FROM turns", [], |row| row.get(0))
            == Ok(3)
    };
    bot.until("both to wait", waiting);
    bot.command(member("/stop")).text.has("withdrawn");
    bot.command(owner("/access revoke").option("user", STRANGER));
    gate.open();
    bot.sees(&answer);
    bot.sees("no longer have access");
    bot.turn(owner("Hello"), []);
    assert!(!home.model.heard("Never mind.") && !home.model.heard("Too late."));
}
