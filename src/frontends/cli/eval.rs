//! `llamero eval`

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Result, anyhow, bail};
use serde_json::json;

use super::screen;
use crate::{
    config::{Case, Config},
    domain::run::Usage,
    engine::eval::{Evaluator, Trial},
    store::{self, Store},
    util::{text, time},
};

#[derive(clap::Args)]
pub struct Args {
    /// A YAML list of cases
    file: PathBuf,
    /// A model or alias for the orchestrator and those who inherit it; repeat to compare
    #[arg(long = "model", value_name = "NAME")]
    models: Vec<String>,
    /// Stop each case at the first decision
    #[arg(long)]
    route_only: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// One model's results.
struct Score {
    model: String,
    trials: Vec<Trial>,
}

pub async fn run(config: Config, args: Args) -> Result<ExitCode> {
    let cases = Case::read_all(&args.file, &config)?;
    if config.data_dir.join(store::FILE).exists()
        && Store::open(&config.data_dir)
            .await?
            .read(|db| db.pause())
            .await?
            .is_some()
    {
        bail!("llamero is paused. Run `llamero resume` to go on.");
    }
    let bench = Evaluator::new(config, tempfile::tempdir()?).await?;
    screen::show_downloads(&bench.engine);
    let scores = tokio::select! {
        scores = try_all(&bench, &cases, &args) => scores,
        () = super::stop_signal()? => Err(anyhow!("Stopped.")),
    };
    bench.engine.stop().await;
    let scores = scores?;
    screen::print(&if args.json {
        format!(
            "{:#}",
            scores
                .iter()
                .map(Score::json)
                .collect::<serde_json::Value>()
        )
    } else {
        table(&scores)
    });
    Ok(super::exit_code(
        scores
            .iter()
            .flat_map(|score| &score.trials)
            .all(|trial| trial.passed),
    ))
}

/// A model at a time, so that each is loaded once.
async fn try_all(bench: &Evaluator, cases: &[Case], args: &Args) -> Result<Vec<Score>> {
    let models: Vec<_> = if args.models.is_empty() {
        vec![None]
    } else {
        args.models.iter().cloned().map(Some).collect()
    };
    let mut scores = Vec::new();
    for model in models {
        let mut score = Score {
            model: model
                .clone()
                .unwrap_or_else(|| bench.engine.config().main.model.name.clone()),
            trials: Vec::new(),
        };
        for (n, case) in (1..).zip(cases) {
            let trial = bench
                .run(case, model.clone(), args.route_only)
                .await
                .map_err(|why| anyhow!(why))?;
            let verdict = if trial.passed {
                "ok".to_owned()
            } else {
                format!("FAIL ({})", trial.faults.join("; "))
            };
            let title = text::clip(
                &text::one_line(case.name.as_ref().unwrap_or(&case.prompt)),
                60,
            );
            screen::complain(&format!(
                "[{} {n}/{}] {title}: {verdict}",
                score.model,
                cases.len()
            ));
            score.trials.push(trial);
        }
        scores.push(score);
    }
    Ok(scores)
}

impl Score {
    fn sum(&self, count: impl Fn(&Trial) -> usize) -> usize {
        self.trials.iter().map(count).sum()
    }

    /// Each as a part and its whole: cases passed, right first decisions, valid calls.
    fn shares(&self) -> [(usize, usize); 3] {
        [
            (self.sum(|trial| trial.passed.into()), self.trials.len()),
            (
                self.sum(|trial| (trial.routed == Some(true)).into()),
                self.sum(|trial| trial.routed.is_some().into()),
            ),
            (
                self.sum(|trial| trial.calls.saturating_sub(trial.invalid_calls)),
                self.sum(|trial| trial.calls),
            ),
        ]
    }

    fn json(&self) -> serde_json::Value {
        let [
            (passed, cases),
            (right_delegations, delegations),
            (valid_calls, calls),
        ] = self.shares();
        json!({
            "model": self.model, "cases": cases, "passed": passed,
            "delegations": delegations, "right_delegations": right_delegations,
            "calls": calls, "valid_calls": valid_calls, "repairs": self.sum(|trial| trial.repairs),
            "results": self.trials,
        })
    }

    fn column(&self) -> Vec<String> {
        let share = |(part, whole): (usize, usize)| {
            (100 * part)
                .checked_div(whole)
                .map_or("-".to_owned(), |percent| {
                    format!("{part}/{whole} ({percent}%)")
                })
        };
        let usage: Usage = self.trials.iter().map(|trial| trial.usage).sum();
        let each = self
            .trials
            .iter()
            .map(|trial| trial.elapsed_ms)
            .sum::<u64>()
            / self.trials.len().max(1) as u64;
        let speed = (usage.output_tokens * 1000)
            .checked_div(usage.generation_ms)
            .map_or("-".to_owned(), |rate| rate.to_string());
        let rest = [
            self.sum(|trial| trial.repairs).to_string(),
            time::short(Duration::from_millis(each)),
            speed,
        ];
        [self.model.clone()]
            .into_iter()
            .chain(self.shares().map(share))
            .chain(rest)
            .collect()
    }
}

fn table(scores: &[Score]) -> String {
    let columns: Vec<_> = scores.iter().map(Score::column).collect();
    let titles = [
        "",
        "cases passed",
        "right delegations",
        "valid calls",
        "repairs",
        "time per case",
        "tokens a second",
    ];
    let row = |(n, title): (usize, &str)| {
        std::iter::once(title.to_owned())
            .chain(columns.iter().map(|column| column[n].clone()))
            .collect()
    };
    text::columns(
        &titles
            .into_iter()
            .enumerate()
            .map(row)
            .collect::<Vec<Vec<_>>>(),
    )
}
