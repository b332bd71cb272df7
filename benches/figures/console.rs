//! The console's pages on a long record, and what looking at them costs a turn.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::report::{Report, note, percentile};
use crate::support::console::Browser;
use crate::support::http::listening_home;
use crate::support::prelude::*;

const PAGES: [&str; 13] = [
    "/",
    "/requests?from=50000",
    "/requests?show=failed",
    "/requests?q=herd",
    "/requests?q=herd+word777",
    "/requests?q=absent",
    "/requests/1",
    "/prompts/4",
    "/team",
    "/usage",
    "/usage?days=90",
    "/usage?days=90&by=person",
    "/schedules",
];

/// Copies the one real turn, with its two runs, until there are 100,000. They lie in the last 90
/// days, so the charts cover them all. Ten people ask, one in five is a job, and one in a hundred
/// fails.
const SEED: &str = "
    CREATE TEMP TABLE numbers AS
    WITH RECURSIVE up (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM up WHERE n < 100000)
    SELECT n, unixepoch() * 1000 - (100000 - n) * 77000 AS at FROM up;

    INSERT INTO turns (id, conversation, address, request, user, mode, state, shared, created)
    SELECT n, conversation, address,
        json_set(
            request, '$.person.name', 'person' || (n % 10), '$.text', 'Count herd ' || n,
            '$.limits.scheduled', json(iif(n % 5, 'false', 'true'))
        ),
        user, mode, 'ended', 0, at
    FROM numbers, turns WHERE turns.id = 1;

    INSERT INTO runs (id, turn, root, parent, call, depth, agent, model, answer, started, ended)
    SELECT 2 * n - 2 + id, n, 2 * n - 1, iif(depth, 2 * n - 1, NULL), call, depth,
        iif(depth, agent || (n % 4), agent), model, answer, at, at + 9000
    FROM numbers, runs WHERE turn = 1 ORDER BY n, id;
    UPDATE runs SET status = iif(turn % 100, '\"done\"', '\"failed\"'), prompt_tokens = 2000,
        output_tokens = 80, prefill_ms = 900, generation_ms = 3000
    WHERE turn > 1;

    INSERT INTO steps (run, body)
    SELECT 2 * n - 2 + run, body FROM numbers, steps WHERE run <= 2 ORDER BY n, id;

    INSERT INTO model_requests (
        run, agent, host, model, window_tokens, sent, ended, stopped,
        prompt_tokens, output_tokens, queue_ms, load_ms, prefill_ms, generation_ms
    )
    SELECT id, agent, 'host', model, 8192, started, ended, 0, 2000, 80, 0, 0, 900, 3000
    FROM runs WHERE turn > 1;

    INSERT INTO recall (text, scope, turn, speaker, at)
    SELECT 'Count the herd word' || (n % 5000), 'elsewhere', n, speaker, at / 1000
    FROM numbers, (SELECT 'olive' AS speaker UNION ALL SELECT 'you') ORDER BY n;";

pub fn pages(report: &mut Report) {
    let home = listening_home();
    home.agent("scout", "");
    let job = format!("---\nschedule: \"0 7 1 1 *\"\nchannel_id: \"{GENERAL}\"\n---\nSum up.");
    home.write("schedules/new-year.md", job);
    let bot = home.start();
    bot.logs("is warm");
    let job = call("Schedule", "{action: job, text: Count again, when: 9h}");
    bot.turn(owner("Count the herd."), [job, delegate("scout", "Count.")]);
    bot.settle();
    bot.stop();
    let seed = format!("BEGIN; {SEED} COMMIT;");
    home.database().execute_batch(&seed).unwrap();

    let bot = home.start();
    let browser = Browser::signed_in(&home, &bot);
    for path in PAGES {
        let time = |_| {
            let began = Instant::now();
            browser.get(path).is(200);
            began.elapsed()
        };
        let samples: Vec<Duration> = (0..15).map(time).collect();
        let what = format!("{path}, median");
        report.at_most(&what, percentile(&samples, 50), 50.0, "ms");
    }

    let alone = time_to_model(&home, &bot);
    note("message to model request, median", alone, "ms");
    let is_over = AtomicBool::new(false);
    let watched = std::thread::scope(|scope| {
        scope.spawn(|| {
            let pages = PAGES.iter().cycle();
            for path in pages.take_while(|_| !is_over.load(Ordering::Relaxed)) {
                browser.get(path).is(200);
            }
        });
        let watched = time_to_model(&home, &bot);
        is_over.store(true, Ordering::Relaxed);
        watched
    });
    report.at_most(
        "the same while pages load without a pause",
        watched,
        20.0,
        "ms",
    );
}

/// The median, in milliseconds.
fn time_to_model(home: &Home, bot: &Bot) -> f64 {
    let channel = home.discord.new_channel();
    let time = |number| {
        let answer = format!("Answer {number} in {channel}.");
        home.model.script(MAIN, [say(&answer)]);
        let question = home.discord.post(owner("Hello.").at(channel));
        bot.sees(&answer);
        let waited = home.model.last(MAIN).arrived - question.created;
        bot.settle();
        waited
    };
    let samples: Vec<Duration> = (0..30).map(time).collect();
    percentile(&samples, 50)
}
