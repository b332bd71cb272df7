//! What a very large reply costs, in each of the shapes that could cost more than its size.

use std::time::Duration;

use crate::report::{Report, mebibytes};
use crate::size::cpu_time;
use crate::support::prelude::*;

const REPLY_BYTES: usize = 1_000_000;
const CHUNK_LENGTH: usize = 200;

fn shapes() -> [(&'static str, String); 9] {
    let filled = |unit: &str| unit.repeat(REPLY_BYTES / unit.len());
    let long_cell = format!("|a|b|\n|-|-|\n|{}|x|\n", prose(100_000));
    [
        ("prose", prose(REPLY_BYTES)),
        ("a table with a long cell", long_cell + &filled("|1|2|\n")),
        ("<think> marks", filled("a <think> ")),
        ("<function= marks", filled("a <function=")),
        ("fences in one line", filled("a```")),
        ("backticks", filled("`")),
        ("blanks", format!("[{}{}", filled(" "), prose(20_000))),
        ("formulas", filled(r"$\frac{a}{b}$ ")),
        ("unclosed formulas", filled(r"\( \[ ")),
    ]
}

pub fn odd_and_large(report: &mut Report) {
    for (shape, text) in shapes() {
        let home = Home::new();
        let bot = home.set("model: {context_window: 128k}").start();
        let reply = say("").trickle(&text, CHUNK_LENGTH, Duration::ZERO);
        home.model.script(MAIN, [reply]);
        let before = cpu_time(&bot.process);
        home.discord.post(owner("Go on."));
        bot.sees("all of it is in this file");
        let used = cpu_time(&bot.process).saturating_sub(before).as_secs_f64();
        report.at_most(&format!("1 MB of {shape}, CPU"), used, 1.0, "s");
        let peak = mebibytes(bot.process.status("VmHWM"));
        report.at_most(&format!("1 MB of {shape}, peak"), peak, 80.0, "MiB");
    }
}
