//! `llamero eval`

use std::{path::PathBuf, pin::pin, process::ExitCode, time::Duration};

use anyhow::{Result, anyhow, bail};
use serde_json::{Value, json};

use super::screen;
use crate::{
    config::{Case, Config, ToolCalling},
    domain::run::Usage,
    engine::eval::{Evaluator, Setup, Trial},
    engine::records,
    util::{text, time},
};

const MAX_TITLE_CHARACTERS: usize = 60;

/// The command's arguments.
#[derive(clap::Args)]
pub struct Args {
    /// A YAML list of cases
    file: PathBuf,
    /// A model or alias for the orchestrator and those who inherit it; repeat to compare
    #[arg(long = "model", value_name = "NAME")]
    models: Vec<String>,
    /// auto, native or guided, for every agent; list several to compare
    #[arg(long, value_name = "MODES", value_delimiter = ',', value_parser = tool_calling)]
    tool_calling: Vec<ToolCalling>,
    /// Stop each case at the first decision
    #[arg(long)]
    route_only: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn tool_calling(word: &str) -> Result<ToolCalling, &'static str> {
    let word = word.trim().to_lowercase();
    serde_json::from_value(word.into()).map_err(|_| "choose from auto, native and guided")
}

/// The results of one model in one mode.
struct Score {
    model: String,
    tool_calling: Option<ToolCalling>,
    trials: Vec<Trial>,
}

/// So many of so many.
struct Share {
    part: usize,
    whole: usize,
}

pub async fn run(config: Config, args: Args) -> Result<ExitCode> {
    let cases = Case::read_all(&args.file, &config)?;
    if records::is_paused(&config).await? {
        bail!("llamero is paused. Run `llamero resume` to go on.");
    }
    let mut stop = pin!(super::stop_signal()?);
    let mut scores = Vec::new();
    for setup in setups(&args) {
        let mut score = Score {
            model: setup
                .model
                .as_ref()
                .unwrap_or(&config.main.model.name)
                .clone(),
            tool_calling: setup.tool_calling,
            trials: Vec::new(),
        };
        let evaluator = Evaluator::new(config.clone(), setup, tempfile::tempdir()?).await?;
        let _downloads = screen::show_downloads(&evaluator.engine);
        let tried = tokio::select! {
            tried = try_all(&evaluator, &cases, &mut score) => tried,
            () = &mut stop => Err(anyhow!("Stopped.")),
        };
        evaluator.engine.stop().await;
        tried?;
        scores.push(score);
    }

    if args.json {
        let all: Value = scores.iter().map(Score::json).collect();
        screen::print(&format!("{all:#}"));
    } else {
        screen::print(&table(&scores));
    }
    let mut trials = scores.iter().flat_map(|score| &score.trials);
    Ok(super::exit_code(trials.all(|trial| trial.passed)))
}

/// A model at a time, so that each is loaded once.
fn setups(args: &Args) -> Vec<Setup> {
    let mut setups = Vec::new();
    for model in each_or_unset(&args.models) {
        for tool_calling in each_or_unset(&args.tool_calling) {
            setups.push(Setup {
                model: model.clone(),
                tool_calling,
                route_only: args.route_only,
            });
        }
    }
    setups
}

fn each_or_unset<T: Clone>(given: &[T]) -> Vec<Option<T>> {
    if given.is_empty() {
        return vec![None];
    }
    given.iter().cloned().map(Some).collect()
}

async fn try_all(evaluator: &Evaluator, cases: &[Case], score: &mut Score) -> Result<()> {
    for (number, case) in (1..).zip(cases) {
        let trial = evaluator.run(case).await.map_err(|why| anyhow!(why))?;
        let verdict = if trial.passed {
            "ok".to_owned()
        } else {
            format!("FAIL ({})", trial.faults.join("; "))
        };
        let name = text::one_line(case.name.as_ref().unwrap_or(&case.prompt));
        let name = text::clip(&name, MAX_TITLE_CHARACTERS);
        let total = cases.len();
        screen::complain(&format!(
            "[{} {number}/{total}] {name}: {verdict}",
            score.title()
        ));
        score.trials.push(trial);
    }
    Ok(())
}

impl Score {
    fn title(&self) -> String {
        match self.tool_calling {
            Some(mode) => format!("{} {}", self.model, mode.as_str()),
            None => self.model.clone(),
        }
    }

    fn sum(&self, count: impl Fn(&Trial) -> usize) -> usize {
        self.trials.iter().map(count).sum()
    }

    fn passed(&self) -> Share {
        Share {
            part: self.sum(|trial| trial.passed.into()),
            whole: self.trials.len(),
        }
    }

    fn right_delegations(&self) -> Share {
        Share {
            part: self.sum(|trial| (trial.routed == Some(true)).into()),
            whole: self.sum(|trial| trial.routed.is_some().into()),
        }
    }

    fn valid_calls(&self) -> Share {
        Share {
            part: self.sum(|trial| trial.calls.saturating_sub(trial.slips.invalid_calls)),
            whole: self.sum(|trial| trial.calls),
        }
    }

    fn repairs(&self) -> usize {
        self.sum(|trial| trial.slips.repairs)
    }

    fn false_claims(&self) -> usize {
        self.sum(|trial| trial.slips.false_claims)
    }

    fn time_per_case(&self) -> String {
        let total: u64 = self.trials.iter().map(|trial| trial.elapsed_ms).sum();
        let count = self.trials.len().max(1) as u64;
        time::short(Duration::from_millis(total / count))
    }

    fn tokens_a_second(&self) -> String {
        let usage: Usage = self.trials.iter().map(|trial| trial.usage).sum();
        match (usage.output_tokens * 1000).checked_div(usage.generation_ms) {
            Some(rate) => rate.to_string(),
            None => "-".to_owned(),
        }
    }

    fn json(&self) -> Value {
        json!({
            "model": self.model,
            "tool_calling": self.tool_calling.map(ToolCalling::as_str),
            "cases": self.passed().whole,
            "passed": self.passed().part,
            "delegations": self.right_delegations().whole,
            "right_delegations": self.right_delegations().part,
            "calls": self.valid_calls().whole,
            "valid_calls": self.valid_calls().part,
            "repairs": self.repairs(),
            "false_claims": self.false_claims(),
            "results": self.trials,
        })
    }
}

impl Share {
    fn cell(&self) -> String {
        let Self { part, whole } = self;
        match (100 * part).checked_div(*whole) {
            Some(percent) => format!("{part}/{whole} ({percent}%)"),
            None => "-".to_owned(),
        }
    }
}

/// A column for each score.
fn table(scores: &[Score]) -> String {
    let row = |title: &str, cell: fn(&Score) -> String| {
        let mut cells = vec![title.to_owned()];
        cells.extend(scores.iter().map(cell));
        cells
    };
    text::columns(&[
        row("", Score::title),
        row("cases passed", |score| score.passed().cell()),
        row("right delegations", |score| {
            score.right_delegations().cell()
        }),
        row("valid calls", |score| score.valid_calls().cell()),
        row("repairs", |score| score.repairs().to_string()),
        row("false claims caught", |score| {
            score.false_claims().to_string()
        }),
        row("time per case", Score::time_per_case),
        row("tokens a second", Score::tokens_a_second),
    ])
}
