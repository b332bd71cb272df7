//! `SearchDocuments`: what it finds, for whom, and how the index follows the folders.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::files;
use crate::support::prelude::*;

const NOTHING: &str = "Nothing found";

fn search(query: &str) -> Reply {
    call("SearchDocuments", json!({"query": query}))
}

fn found(home: &Home, query: &str) -> String {
    home.turn([search(query)]).results().concat()
}

fn found_by(home: &Home, agent: &str, query: &str) -> String {
    home.turn_of(agent, &[], [search(query)]).results().concat()
}

fn found_for(bot: &Bot, post: Post, query: &str) -> String {
    bot.turn(post, [search(query)]).news()
}

#[test]
fn without_documents_there_is_no_tool_and_no_index() {
    let home = Home::new();
    let bot = home.start();
    let asked = bot.turn(owner("What is the rent?"), []);
    assert!(!asked.offers("SearchDocuments"));
    assert!(!home.exists("data/documents.db"));

    home.write("workspace/documents/lease.md", "The rent is 980.");
    found_for(&bot, owner("Go."), "rent").has("980");
}

#[test]
fn the_best_passage_comes_first_under_its_file() {
    let home = Home::new();
    let manual = format!("# Mower\n{}\n## Blades\nSharpen them in May.", prose(3000));
    home.write("workspace/documents/garden/mower.md", manual);
    home.write("workspace/documents/knives.txt", "Blades, blades.");
    let told = found(&home, "When is the mower's blade sharpened?");
    let wanted = "[From documents/garden/mower.md]\nMower > Blades\nSharpen them in May.";
    assert!(told.starts_with(wanted), "{told}");
    assert!(told.len() < 2500);
    found(&home, "zeppelin").has(NOTHING);
}

#[test]
fn a_passage_has_its_page_and_a_row_its_tables_head() {
    let home = Home::new();
    let manual = files::pdf(&["Welcome to your oven.", "The grill has a timer."]);
    home.write("workspace/documents/oven.pdf", manual);
    let rows = "nail,3\n".repeat(200);
    home.write(
        "workspace/documents/a.csv",
        format!("Item,Price\n{rows}saw,19"),
    );
    found(&home, "grill").has("[From documents/oven.pdf, page 2]");
    found(&home, "saw")
        .has("a.csv]\n| Item | Price |\n")
        .has("| saw | 19 |");
}

#[test]
fn any_query_is_only_words() {
    let home = Home::new();
    home.write("workspace/documents/a.md", "To be or not to be.");
    for query in ["\"be", "be* OR (NOT", "text: be -x ^y", "to be"] {
        found(&home, query).says("To be|Nothing found");
    }
    found(&home, "to be").has("To be");
    found(&home, "?!").has("no words");
}

#[test]
fn words_are_found_in_any_script() {
    let home = Home::new();
    let cases = [
        ("我下周三要去北京开会", "北京"),
        ("家里的猫叫小白", "猫"),
        ("新しいiPhoneで写真を撮りました", "iphone"),
        ("พรุ่งนี้มีประชุมที่กรุงเทพ", "ประชุม"),
        ("서울에서 만나요", "서울은"),
        ("Гарантия стиральной машины", "стиральная машина"),
        ("किराया हर महीने देना है", "किराया"),
        ("Le café ferme à midi", "CAFE"),
        ("The Wi-Fi key is on the router", "wifi"),
    ];
    for (number, (text, _)) in cases.iter().enumerate() {
        home.write(&format!("workspace/documents/{number}.txt"), text);
    }
    let results = home.turn(cases.map(|(_, query)| search(query))).results();
    for ((text, _), result) in cases.iter().zip(results) {
        assert_eq!(result.lines().skip(1).collect::<Vec<_>>(), [*text]);
    }
}

#[test]
fn it_follows_changes_and_a_deleted_index_without_a_restart() {
    let home = Home::new();
    home.write("workspace/documents/a.md", "The code is 1111.");
    let bot = home.start();
    let look = || found_for(&bot, owner("Go."), "code");
    look().has("1111");
    home.write("workspace/documents/a.md", "The code is now 2222.");
    look().has("2222").lacks("1111");

    fs::remove_file(home.path("data/documents.db")).unwrap();
    let moved = home.path("workspace/documents/b.md");
    fs::rename(home.path("workspace/documents/a.md"), &moved).unwrap();
    look().has("b.md").lacks("a.md");
    fs::remove_file(moved).unwrap();
    look().has(NOTHING);

    home.write("more/c.md", "The code is 3333.");
    home.set("documents: more");
    bot.command(owner("/reload"));
    look().has("[From more/c.md]");
}

#[test]
fn a_restart_reads_nothing_again_and_a_damaged_index_is_replaced() {
    let home = Home::new();
    home.write("workspace/documents/a.md", "The code is 1111.");
    for is_read in [true, false] {
        let bot = home.start();
        found_for(&bot, owner("Go."), "code").has("1111");
        assert_eq!(home.log().contains("1 new or changed file"), is_read);
        bot.stop();
    }
    home.write("data/documents.db", prose(5000));
    found(&home, "code").has("1111");
}

#[test]
fn in_a_large_collection_common_words_still_count_and_new_files_are_found() {
    let home = Home::new();
    let filler = "# a\nsoup\n# b\nbread\n";
    for number in 0..1000 {
        home.write(
            &format!("workspace/documents/{number}.md"),
            filler.repeat(2),
        );
    }
    home.write("workspace/documents/x.md", "leek pie");
    home.write("workspace/documents/y.md", "leek soup");
    let bot = home.start();
    bot.logs("1002 new or changed files");
    let look = |query| found_for(&bot, owner("Go."), query);
    look("leek soup").says(r"(?s)y\.md.*x\.md");
    look("soup bread").lacks(NOTHING);
    home.write("workspace/documents/z.md", "quince");
    look("quince").has("z.md");
    home.write("workspace/documents/z.md", "medlar");
    look("medlar").has("z.md");
    look("zeppelin").has(NOTHING);
    fs::remove_file(home.path("data/documents.db")).unwrap();
    look("medlar").says("z.md|still being indexed");
}

#[test]
fn a_private_folder_shows_only_to_an_owner_alone_even_inside_a_shared_one() {
    let home = Home::new();
    home.write("../papers/bus.md", "The fare is 3 euros.");
    home.write("../papers/own/pay.md", "The salary is 4100 euros.");
    home.set("documents: [../papers, {path: ../papers/own, private: true}]");
    found(&home, "euros").has("4100").lacks(&home.outside(""));

    let bot = home.start();
    let question = "What is the salary?";
    found_for(&bot, owner(question).dm(), "euros").has("4100");
    for post in [owner(question), member(question), member(question).dm()] {
        let told = bot.turn(post, [search("euros")]);
        told.text.has("3 euros").lacks("4100").lacks("pay.md");
    }
}

#[test]
fn a_subagents_folder_is_its_own_even_inside_the_shared_one() {
    let home = Home::new();
    home.write("workspace/documents/bus.md", "The fare is 3 euros.");
    home.write("workspace/documents/law/fee.md", "The fee is 90 euros.");
    home.agent(
        "lawyer",
        "{documents: [workspace/documents/law], tools: []}",
    )
    .agent("helper", "")
    .agent("poet", "tools: [Read]");
    found_by(&home, "lawyer", "euros").has("90").lacks("fare");
    found_by(&home, "helper", "euros").has("fare").lacks("90");
    found(&home, "euros").has("fare").lacks("90");
    assert!(!home.turn_of("poet", &[], []).offers("SearchDocuments"));
}

#[test]
fn file_tools_keep_out_of_a_private_folder_but_not_out_of_a_home_inside_one() {
    let home = Home::new();
    home.write("workspace/own/pay.md", "The salary is 4100.");
    home.write("workspace/bus.md", "The fare is 3.");
    home.set("documents: [{path: workspace/own, private: true}, {path: .., private: true}]");
    let bot = home.start();
    let read = |post| {
        bot.turn(post, [call("Read", "path: own/pay.md")])
            .text
            .clone()
    };
    let message = "See own/pay.md and bus.md";
    read(member(message)).has("The fare").lacks("4100");
    read(owner(message).dm()).has("4100");
}

#[test]
fn a_broken_agents_folder_stays_its_own() {
    let home = Home::new();
    home.write("workspace/documents/law/fee.md", "The fee is 90 euros.");
    for fields in [
        "documents: [workspace/documents/law]\nmax_turns: many",
        "documents: [{path: workspace/documents/law}\nmodel: [",
        "document: workspace/documents",
    ] {
        let file = format!("---\nname: lawyer\ndescription: Law.\n{fields}\n---\nGo.");
        home.write("agents/lawyer.md", file);
        found(&home, "euros").has(NOTHING);
    }
}

#[test]
fn read_rules_bind_it() {
    let home = Home::new();
    for name in ["open", "shut", "maybe", "adults"] {
        let text = format!("The {name}word costs euros.");
        home.write(&format!("workspace/documents/{name}.md"), text);
    }
    home.write("../far/away.md", "The farword costs euros.");
    home.set(json!({
        "documents": ["workspace/documents", "../far"],
        "permissions": {
            "deny": ["Read(documents/shut.md)", format!("Read({}/*)", home.outside("far"))],
            "ask": ["Read(documents/maybe.md)"],
            "members": {"deny": ["Read(documents/adults.md)"]},
        },
    }));
    let bot = home.start();
    for (post, sees_more) in [(member("Go."), false), (owner("Go.").dm(), true)] {
        let told = found_for(&bot, post, "euros");
        told.has("openword").lacks("shutword").lacks("maybeword");
        told.lacks("farword");
        assert_eq!(told.contains("adultsword"), sees_more);
    }
    bot.stop();
    home.set("permissions: {deny: [Read]}");
    found(&home, "euros").has(NOTHING);
}

#[test]
fn links_hidden_files_and_secrets_stay_out() {
    let home = Home::new();
    home.write("../far/away.md", "needle far");
    home.write("workspace/documents/.hidden/a.md", "needle hidden");
    home.write("workspace/documents/a.md", format!("needle {TOKEN}"));
    for (target, link) in [("far", "folder"), ("far/away.md", "file.md")] {
        let link = home.path(&format!("workspace/documents/{link}"));
        symlink(home.outside(target), link).unwrap();
    }
    let copy = home.path("workspace/documents/settings.txt");
    fs::hard_link(home.path("settings.yaml"), copy).unwrap();
    let told = found(&home, "needle gateway");
    assert_eq!(told.matches("[From").count(), 1, "{told}");
    home.stored().lacks(TOKEN);
}

#[test]
fn a_file_that_cannot_be_read_is_named_when_it_may_hold_the_answer() {
    let home = Home::new();
    home.write("workspace/documents/lease.pdf", b"%PDF-1.4\n\0broken");
    home.write("workspace/documents/photo.jpg", b"\xff\xd8\xff\0\0");
    home.write("workspace/documents/bus.md", "The fare is 3 euros.");
    found(&home, "deposit")
        .has("documents/lease.pdf was not searched: it is damaged")
        .lacks("photo");
    found(&home, "lease euros").has("fare").has("lease.pdf");
    found(&home, "fare").lacks("lease.pdf");
}

#[test]
fn mistakes_in_the_setting_are_told() {
    let home = Home::new();
    home.set("documents: [nowhere]");
    home.cli(&["check"]).ok().all().has("is not a folder");
    for (setting, told) in [
        ("[{path: workspace, privat: true}]", "private"),
        ("[{private: true}]", "path"),
        ("['.']", "home itself"),
        ("[data/memory]", "data folder"),
    ] {
        home.set(format!("documents: {setting}").as_str());
        home.cli(&["check"]).exits(78).all().has(told);
    }
}

#[test]
fn a_folder_that_has_gone_is_said_to_be_so_and_keeps_its_index() {
    let home = Home::new();
    home.write("../share/lease.md", "The deposit is 1450 euros.");
    home.write("../own/pay.md", "The salary is 4100 euros.");
    home.write("manuals/bus.md", "The fare is 3 euros.");
    home.set("documents: [manuals, ../share, {path: ../own, private: true}]");
    let bot = home.start();
    let look = |query| found_for(&bot, member("Go."), query);
    look("deposit").has("1450");

    let [share, away] = ["share", "away"].map(|name| home.outside(name));
    fs::rename(&share, &away).unwrap();
    fs::remove_dir_all(home.outside("own")).unwrap();
    look("deposit")
        .has("The folder share was not searched: it is gone")
        .lacks(NOTHING)
        .lacks("own");
    look("euros").has("fare").lacks("1450");
    bot.logs("share cannot be searched");
    fs::create_dir(&share).unwrap();
    look("deposit").has("not mounted");

    fs::rename(&away, &share).unwrap();
    look("deposit").has("1450").lacks("not searched");
    assert_eq!(home.log().matches("new or changed file").count(), 3);
}

#[test]
fn the_default_folder_is_missed_after_a_restart_and_forgotten_with_the_setting() {
    let home = Home::new();
    home.write("workspace/documents/lease.md", "The deposit is 1450 euros.");
    found(&home, "deposit").has("1450");
    fs::remove_dir_all(home.path("workspace/documents")).unwrap();
    let bot = home.start();
    bot.logs("documents cannot be searched");
    found_for(&bot, owner("Go."), "deposit").has("it is gone");

    home.set("documents: []");
    bot.command(owner("/reload"));
    bot.until("the index to go", || !home.exists("data/documents.db"));
}
