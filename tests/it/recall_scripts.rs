//! `Recall` in scripts that have no spaces between words.

use crate::support::prelude::*;

/// What was said, what finds it, and what must not.
const CASES: [(&str, &str, &str); 6] = [
    ("我下周三要去北京开会", "北京", "京北"),
    ("家里的猫叫小白", "猫", "狗"),
    ("新しいiPhoneで写真を撮りました", "iphone", "phone"),
    ("来週ラーメンを食べに行く", "ラーメンの店", "うどん"),
    ("พรุ่งนี้มีประชุมที่กรุงเทพ", "ประชุม", "ประเทศ"),
    ("密码是hunter2请保密", "hunter2密码", "hunter3"),
];

fn assert_all_are_recalled(bot: &Bot) {
    for (said, query, other) in CASES {
        let recall = |query| {
            let call = call("Recall", json!({"query": query}));
            bot.turn(owner("Look."), [call]).news()
        };
        recall(query).has(said);
        recall(other).has("Nothing found");
    }
}

#[test]
fn a_word_is_found_inside_a_sentence() {
    let home = Home::new();
    let bot = home.start();
    for (said, ..) in CASES {
        bot.turn(owner(said), []);
    }
    assert_all_are_recalled(&bot);

    let long = format!("{0}火锅{0}", "很".repeat(2000));
    bot.turn(owner(&long), []);
    let told = bot.turn(owner("Look."), [call("Recall", "query: 火锅")]);
    told.news().has("很火锅很");
}

#[test]
fn and_also_in_what_format_1_stored() {
    let home = Home::new();
    home.write("data/llamero.db", include_bytes!("../fixtures/format-1.db"));
    let database = home.database();
    let end_turns = "UPDATE turns SET state = 'ended'";
    database.execute(end_turns, []).unwrap();
    for (said, ..) in CASES {
        let sql = "INSERT INTO recall VALUES (?, ?, 1, 'olive', 0)";
        database.execute(sql, (said, GENERAL.to_string())).unwrap();
    }
    drop(database);
    assert_all_are_recalled(&home.start());
}
