//! Posts the pictures and files that subagents got from their servers.
//!
//! A subagent answers from its last round of calls. A file from an earlier round only served a step,
//! as a screenshot does before a click.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::{
    domain::{
        effect::Effect,
        outbox::OutboxItem,
        request::Turn,
        run::Run,
        step::{self, CallOutcome, Step},
        tool_names,
    },
    store::{self, Db},
    tools::{ConversationFiles, remote},
};

const MAX_FILES: usize = 5;

/// `run` is the turn's own, and `all_steps` has those of the runs below it too.
pub fn post(db: &Db, turn: &Turn, run: &Run, all_steps: &[Step]) -> store::Result<()> {
    let address = turn.request.place.address;
    let takes_files = !address.is_one_exchange();
    let Some(data_dir) = db.data_dir().filter(|_| takes_files) else {
        return Ok(());
    };
    let folder = ConversationFiles::of(data_dir, turn.conversation);
    let is_subagent = turn.request.agent.is_some();
    let files = of_run(db, run, is_subagent, &folder)?.into_iter().unique();
    let unsent = files.filter(|path| !was_sent(all_steps, path));
    for path in unsent.take(MAX_FILES) {
        let name = ConversationFiles::given_name(&path);
        db.post(address, &OutboxItem::File { path, name })?;
    }
    Ok(())
}

/// Every answer that the orchestrator got counts. For its own files it has `SendFile`.
fn of_run(
    db: &Db,
    run: &Run,
    is_subagent: bool,
    folder: &ConversationFiles,
) -> store::Result<Vec<PathBuf>> {
    let steps = db.steps_of(run.id)?;
    let counted = if is_subagent {
        last_round(&steps)
    } else {
        &steps
    };
    let mut files = Vec::new();
    for (call, result) in step::finished_calls(counted) {
        let is_remote = matches!(result.effect, Some(Effect::Remote { .. }));
        match result.outcome {
            CallOutcome::Worked if is_subagent && is_remote => {
                files.extend(remote::saved_files(&result.text, folder));
            }
            CallOutcome::Answered | CallOutcome::Direct | CallOutcome::Partial => {
                if let Some(child) = db.run_for_call(run.id, &call.id)? {
                    files.extend(of_run(db, &child, true, folder)?);
                }
            }
            _ => {}
        }
    }
    Ok(files)
}

fn last_round(steps: &[Step]) -> &[Step] {
    let has_calls = |step: &Step| step.as_reply().is_some_and(|it| !it.calls.is_empty());
    &steps[steps.iter().rposition(has_calls).unwrap_or_default()..]
}

fn was_sent(steps: &[Step], file: &Path) -> bool {
    step::finished_calls(steps).any(|(call, result)| {
        let path = call.arguments["path"].as_str().unwrap_or_default();
        call.name == tool_names::SEND_FILE
            && result.outcome == CallOutcome::Worked
            && Path::new(path).file_name() == file.file_name()
    })
}
