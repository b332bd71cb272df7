//! `QueryTable`, `Calculate`, and tables too large to show.

use crate::support::{
    files::{sheet, xlsx},
    prelude::*,
};

const MARCH: &str = "SELECT sum(amount) FROM data WHERE kind = 'food' AND date LIKE '2026-03%'";
const BANK: &str = "date,kind,amount\n2026-03-01,Food,1200.1\n2026-03-14,food,-0.3\n\
    2026-03-20,rent,900\n2026-04-02,food,7\n";

fn query(path: &str, sql: &str) -> Reply {
    call("QueryTable", json!({"path": path, "sql": sql}))
}

/// What one query gives on each file.
fn on_each<const N: usize>(files: [&str; N], sql: &str) -> Vec<String> {
    let home = Home::new();
    let calls = files.iter().enumerate().map(|(n, text)| {
        home.write(&format!("workspace/{n}.csv"), text);
        query(&format!("{n}.csv"), sql)
    });
    home.turn(calls).results()
}

#[test]
fn a_table_gives_the_same_sum_however_it_was_saved() {
    let files = [
        BANK,
        "sep=;\r\nAccount;DE02;\r\nBalance;12,00;\r\n\r\nDate;Kind;Amount\r\n\
         01.03.26;Food;1.200,10 €\r\n14.03.26;food;0,30- €\r\n20.03.26;rent;900,00 €\r\n\
         02.04.26;food;7,00 €\r\nSumme;;2.106,80 €\r\n\r\nErrors excepted\r\n",
        "\u{feff}Statement\nDate\tKind\tAmount\n3/1/2026\tFood\t$1,200.10\n3/14/2026\tfood\t($0.30)\n\
         Date\tKind\tAmount\n3/20/2026\trent\t$900\n4/2/2026\tfood\t$7\n",
        "date,kind,amount\n46082,Food,1200.1\n46095,food,-0.3\n46101,rent,900\n46114,food,7\n",
    ];
    for result in on_each(files, MARCH) {
        result.has("2 of the 4 rows of data").says(r"\n1199\.8$");
    }
}

#[test]
fn a_total_is_not_counted_again_but_a_payee_of_that_name_is() {
    let files = [
        "shop,amount\nBaker,3\nButcher,4\nTotal,7\n",
        "shop,amount\nBaker,2\nTotal,1\nButcher,4\n",
        "shop,amount\nBaker,3\nButcher,4\n,7\n",
    ];
    let results = on_each(files, "SELECT sum(amount) FROM data");
    results[0].has("left out: row 4").says(r"\n7$");
    results[1].has("may be a total: row 3").says(r"\n7$");
    results[2].says(r"\n7$");
}

#[test]
fn what_could_be_read_in_two_ways_or_not_at_all_is_said() {
    let files = [
        "date,amount\n03/04/2026,1\n05/04/2026,2\n",
        "date,amount\n2026-04-03,1.250\n2026-04-05,2.500\n",
        "date,amount\n2026-04-03,1\n2026-04-05,2\n2026-04-06,12 or so\n",
        "date,amount\n2026-04-03,€1\n2026-04-05,$2\n",
        "date,amount\n2026-04-03,1\n2026-04-04,1\n2026-04-05,2,50\n",
    ];
    let results = on_each(
        files,
        "SELECT sum(amount) FROM data WHERE date LIKE '2026-04%'",
    );
    results[0]
        .has("ambiguous dates, such as 03/04/2026")
        .says("NULL$");
    results[1].has("1.250 was read as 1.25");
    results[2].has("1 cell without a number").says(r"\n3$");
    results[3].has("mixes units");
    results[4].has("wrong column: row 4");
}

#[test]
fn each_sheet_has_its_name_and_the_first_is_also_data() {
    let home = Home::new();
    let bills = sheet("date,kind,amount\n<c s='1'><v>46082</v></c>,food,5", "");
    let budget = sheet("kind,most\nfood,2", "");
    home.write(
        "workspace/a.xlsx",
        xlsx(&[("Bills", &bills), ("Budget", &budget)], &[]),
    );
    let joined = "SELECT amount / most FROM Bills JOIN Budget USING (kind)";
    let results = home
        .turn([query("a.xlsx", MARCH), query("a.xlsx", joined)])
        .results();
    results[0].says(r"\n5$");
    results[1].says(r"\n2\.5$");
}

#[test]
fn a_bad_query_changes_nothing_and_is_told_why() {
    let home = Home::new();
    home.write("workspace/a.csv", BANK);
    let attach = format!("ATTACH '{}' AS other", home.outside("made.db"));
    let cases = [
        ("DELETE FROM data", "only SELECT"),
        (&attach, "only SELECT"),
        ("SELECT 1; SELECT 2", "one query"),
        (
            "SELECT sum(\"amuont\") FROM data",
            r#"with "date", "kind", "amount""#,
        ),
        (
            "SELECT * FROM data WHERE kind = 'meals'",
            "one of 'Food', 'rent'",
        ),
        ("SELECT zeroblob(1e9)", "too big"),
        (
            "WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n",
            "5 seconds",
        ),
        ("SELECT count(*) FROM data", "\n4"),
    ];
    let results = home
        .turn(cases.map(|(sql, _)| query("a.csv", sql)))
        .results();
    for (result, (_, wanted)) in results.iter().zip(cases) {
        result.has(wanted);
    }
    assert!(!std::path::Path::new(&home.outside("made.db")).exists());
}

#[test]
fn a_changed_file_is_read_again() {
    let home = Home::new();
    let bot = home.start();
    for amount in ["1", "2"] {
        home.write("workspace/a.csv", format!("amount\n{amount}\n"));
        let request = bot.turn(owner("Go."), [query("a.csv", "SELECT amount FROM data")]);
        request.news().has(&format!("amount\n{amount}"));
    }
}

#[test]
fn whatever_keeps_read_from_a_file_keeps_a_query_from_it() {
    for settings in [
        "permissions: {deny: ['Read(pay.csv)']}",
        "permissions: {deny: [Read]}",
        "permissions: {ask: [Read]}",
        "permissions: {deny: ['QueryTable(pay.csv)']}",
        "tools: ['Read(public/**)']",
        "tools: [Remember]",
    ] {
        let home = Home::new();
        home.set(settings)
            .write("workspace/pay.csv", "name,pay\nAda,5123\n");
        home.turn([query("pay.csv", "SELECT * FROM data")])
            .text
            .lacks("5123");
    }
}

#[test]
fn a_query_cannot_take_a_secret_apart() {
    let home = Home::new();
    home.set("model: {api_key: made-up-key-8f3a}");
    home.write("workspace/a.csv", "site,key\nours,made-up-key-8f3a\n");
    let results = home
        .turn([query("a.csv", "SELECT site, substr(key, 9) FROM data")])
        .results();
    results[0].has("ours").lacks("8f3a");
}

#[test]
fn a_large_table_comes_as_its_shape() {
    let home = Home::new();
    let table = BANK.to_owned() + &"2026-05-01,toys,1\n".repeat(3000);
    home.write("workspace/a.csv", &table);
    let read = home.result("Read", "path: a.csv");
    home.result("Read", "{path: a.csv, offset: 3000}")
        .has("2026-05-01,toys");
    let bot = home.start();
    let attached = bot.turn(owner("Look.").file("b.csv", table), []).news();
    for shown in [read, attached] {
        shown
            .has("QueryTable")
            .has("3004 rows")
            .has("one of 'toys', 'Food', 'rent'");
        shown.has("\"amount\": number, -0.3 to 1200.1");
        assert!(shown.len() < 1000, "{shown}");
    }
}

#[test]
fn each_kind_of_chart_is_posted_as_a_picture() {
    let home = Home::new();
    home.write("workspace/a.csv", BANK);
    let chart = |kind, sql| {
        call(
            "QueryTable",
            json!({"path": "a.csv", "sql": sql, "chart": kind}),
        )
    };
    let by_kind = "SELECT kind, sum(amount) FROM data GROUP BY 1";
    let calls = [
        chart("bar", by_kind),
        chart("line", "SELECT date, amount FROM data"),
        chart("pie", by_kind),
        chart("pie", "SELECT date, amount FROM data"),
        chart("bar", "SELECT date, kind FROM data"),
    ];
    let bot = home.start();
    let results = bot.turn(owner("Draw."), calls).results();
    results[3].has("one sign");
    results[4].has("only numbers");
    bot.settle();
    let posts = home.discord.posts_after(GENERAL, 0);
    let files = posts.iter().flat_map(|post| &post.files);
    let widths = files.map(|(_, png)| image::load_from_memory(png).unwrap().width());
    assert_eq!(widths.collect::<Vec<_>>(), [1200; 3]);
}

#[test]
fn both_tools_can_be_called_though_no_request_lists_them() {
    let home = Home::new();
    let request = home.turn([call("Calculate", "expression: 0.1 + 0.2")]);
    assert_eq!(request.results(), ["0.1 + 0.2 = 0.3"]);
    assert!(!request.offers("Calculate") && !request.offers("QueryTable"));
}
