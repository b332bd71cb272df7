//! A sum over a large table, from the model's call to the request that has its result.

use std::{
    fmt::Write as _,
    fs,
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use crate::report::{Report, mebibytes, note};
use crate::support::{
    files::{sheet, xlsx},
    prelude::*,
};

const ROWS: u32 = 100_000;
const SUM: &str = "SELECT sum(amount) FROM data WHERE kind = 'kind3'";

pub fn sums(report: &mut Report) {
    let home = Home::new();
    let mut table = "date,kind,payee,amount\n".to_owned();
    let mut cents = 0;
    for n in 0..ROWS {
        let (month, day, kind, amount) = (n % 12 + 1, n % 28 + 1, n % 10, n * 7 % 20_000);
        let (euros, rest) = (amount / 100, amount % 100);
        let payee = n % 5000;
        writeln!(
            table,
            "2026-{month:02}-{day:02},kind{kind},Shop no{payee},{euros}.{rest:02}"
        )
        .unwrap();
        cents += if kind == 3 { amount } else { 0 };
    }
    home.write("workspace/a.csv", &table);
    let has_pandas = pandas(
        &home,
        "read_csv('a.csv', parse_dates=['date']).to_excel('a.xlsx', index=False)",
    )
    .is_some();
    if !has_pandas {
        println!("  python3 lacks pandas or openpyxl, so nothing is compared with them");
        home.write(
            "workspace/a.xlsx",
            xlsx(&[("Bank", &sheet(&table, ""))], &[]),
        );
    }

    let sum = (f64::from(cents) / 100.0).to_string();
    for (file, reader, target) in [("a.csv", "read_csv", 0.5), ("a.xlsx", "read_excel", 2.0)] {
        let bot = home.start();
        let pid = bot.process.pid();
        let (first, child) = with_peak_of_children(pid, || query(&home, &bot, file, &sum));
        let second = query(&home, &bot, file, &sum);
        let peak = mebibytes(child + bot.process.status("VmHWM"));
        report.at_most(
            &format!("{file}: a sum over 100,000 rows"),
            first,
            target,
            "s",
        );
        report.at_most("  a second query", second * 1000.0, 50.0, "ms");
        report.at_most("  peak resident, with the child", peak, 200.0, "MiB");
        let same_sum = format!("{reader}('{file}').query('kind == \"kind3\"').amount.sum()");
        if let Some(theirs) = pandas(&home, &same_sum).filter(|_| has_pandas) {
            note("  pandas, from a cold start", theirs, "s");
            report.at_most("  against pandas", first / theirs, 0.5, "times");
        }
        bot.stop();
    }
}

/// In seconds.
fn query(home: &Home, bot: &Bot, file: &str, sum: &str) -> f64 {
    home.model.forget();
    let asking = call("QueryTable", json!({"path": file, "sql": SUM}));
    let told = bot.turn(owner("Go."), [asking]);
    told.news().has(sum);
    bot.settle();
    (told.arrived - home.model.first(MAIN).arrived).as_secs_f64()
}

/// How many seconds it took. None if it failed.
fn pandas(home: &Home, call: &str) -> Option<f64> {
    let began = Instant::now();
    let mut python = Command::new("python3");
    python.args(["-c", &format!("import pandas; pandas.{call}")]);
    let ended = python.current_dir(home.path("workspace")).output().ok()?;
    ended
        .status
        .success()
        .then(|| began.elapsed().as_secs_f64())
}

/// What `work` gives, and the most KiB that a child of the process was seen to hold meanwhile.
fn with_peak_of_children<T>(pid: u32, work: impl FnOnce() -> T) -> (T, u32) {
    let read = |path: String| fs::read_to_string(path).unwrap_or_default();
    let peak_of = |child: &str| {
        let status = read(format!("/proc/{child}/status"));
        let (_, rest) = status.split_once("VmHWM:")?;
        rest.split_whitespace().next()?.parse::<u32>().ok()
    };
    let is_done = AtomicBool::new(false);
    // It also ends the watch if `work` panics.
    let deadline = Instant::now() + Duration::from_mins(2);
    thread::scope(|scope| {
        let watch = scope.spawn(|| {
            let mut peak = 0;
            while !is_done.load(Ordering::Relaxed) && Instant::now() < deadline {
                let children = read(format!("/proc/{pid}/task/{pid}/children"));
                peak = children
                    .split_whitespace()
                    .filter_map(peak_of)
                    .fold(peak, u32::max);
                thread::sleep(Duration::from_millis(2));
            }
            peak
        });
        let result = work();
        is_done.store(true, Ordering::Relaxed);
        (result, watch.join().unwrap())
    })
}
