//! Indexing and searching a large collection of documents.

use std::fs;
use std::time::{Duration, Instant};

use crate::report::{Report, mebibytes, note, percentile};
use crate::support::prelude::*;

const INDEXED: &str = "new or changed file";

pub fn ten_thousand_files(report: &mut Report) {
    let home = Home::new();
    write_files(&home, 10_000, 10_000);
    home.set("model: {context_window: 128k}");
    set_patience(Duration::from_mins(5));

    let began = Instant::now();
    let bot = home.start();
    let mut turns = Vec::new();
    while !home.log().contains(INDEXED) {
        let asked = Instant::now();
        turns.push(bot.turn(owner("Hello"), []).arrived - asked);
        std::thread::sleep(Duration::from_millis(250));
    }
    let seconds = began.elapsed().as_secs_f64();
    report.at_most("indexing 10,000 files of 100 MB", seconds, 60.0, "s");
    let meanwhile = percentile(&turns, 95);
    note(
        "message to model meanwhile, 95th percentile",
        meanwhile,
        "ms",
    );
    let peak = mebibytes(bot.process.status("VmHWM"));
    note("most memory meanwhile", peak, "MiB");
    bot.stop();
    let index = fs::metadata(home.path("data/documents.db")).unwrap();
    note("the index", index.len() >> 20, "MiB");

    // The first search waits until the folders have been looked over.
    let bot = home.start();
    time_search(&home, &bot, "word9");
    let read_again = home.log().matches(INDEXED).count();
    report.at_most("scans that read a file after a restart", read_again, 0, "");

    for (what, query) in [
        ("a rare word", "word40000"),
        ("a question", "what about word150, word900 and word7000?"),
        ("two common words", "word200 word300"),
        ("a word that no file has", "absent"),
    ] {
        let samples = [(); 15].map(|()| time_search(&home, &bot, query));
        let what = format!("a search for {what}, median");
        report.at_most(&what, percentile(&samples, 50), 20.0, "ms");
    }
    let samples = [(); 15].map(|()| time_search(&home, &bot, "word101"));
    let common = percentile(&samples, 50);
    note("one word that 1 in 25 passages has, median", common, "ms");
}

/// Memory, and a search that finds nothing, must not grow with the number of files.
pub fn many_short_files(report: &mut Report) {
    set_patience(Duration::from_mins(10));
    for files in [5000, 10_000, 50_000, 100_000] {
        let home = Home::new();
        write_files(&home, files, 200);
        home.set("model: {context_window: 128k}");
        let bot = home.start();
        bot.logs(INDEXED);
        let samples = [(); 15].map(|()| time_search(&home, &bot, "absent"));
        let what = format!("{files} files: a search that finds nothing, median");
        report.at_most(&what, percentile(&samples, 50), 20.0, "ms");

        // Each change has the whole folder looked over.
        for number in 0..15 {
            home.write("workspace/documents/news.md", format!("news{number}"));
            time_search(&home, &bot, &format!("news{number}"));
        }
        let peak = mebibytes(bot.process.status("VmHWM"));
        report.at_most("peak resident, after 15 changes too", peak, 80.0, "MiB");
    }
}

/// As in a language, a few words are very common. Those below 100 stand for words like "the".
fn write_files(home: &Home, files: u32, file_bytes: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..files {
        let mut text = String::new();
        while text.len() < file_bytes {
            let mut word = || format!("word{:.0}", 50_000_f64.powf(random.f64()).floor());
            text += &[(); 15].map(|()| word()).join(" ");
            text += ".\n";
        }
        if number % 100 == 0 {
            text += "\n# Together\nword150 word900 word7000\n";
        }
        let folder = number / 100;
        home.write(&format!("workspace/documents/{folder}/{number}.md"), text);
    }
}

/// From the model's call to the request that has its result.
fn time_search(home: &Home, bot: &Bot, query: &str) -> Duration {
    // A search may start a look at the folders, which must not run into the next.
    std::thread::sleep(Duration::from_millis(200));
    let search = call("SearchDocuments", json!({"query": query}));
    let told = bot.turn(owner("Go."), [search]);
    told.news().says(r"\[From|Nothing found");
    let asked = home.model.of(MAIN).into_iter().rev().nth(1).unwrap();
    told.arrived - *asked.first_token.get().unwrap()
}
