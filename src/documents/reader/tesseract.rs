//! Has the program tesseract read a picture.

use std::{io, path::Path, process::Stdio, time::Duration};

use itertools::Itertools;

use super::{ReadError, process};
use crate::util::{
    self,
    sandbox::{self, Confinement},
};

const MAX_WAIT: Duration = Duration::from_mins(2);
/// Each language slows it down. Whoever has more has installed them all, and meant none.
const MAX_LANGUAGES: usize = 4;
/// Of 100. Lines below it are mostly leaves and gravel.
const MIN_CONFIDENCE: f32 = 45.0;
/// One column, so that an item stays on the line of its price. Then any layout, turned any way.
const LAYOUTS: [&str; 2] = ["4", "1"];
const UNREADABLE: &str = "[unreadable]";

/// Empty if the picture has no words.
pub async fn read(program: &Path, picture: &[u8]) -> Result<String, ReadError> {
    let listed = run(program, &["--list-langs"], &[]).await?;
    let languages = listed
        .lines()
        .skip(1)
        .filter(|it| *it != "osd")
        .collect_vec();
    let languages = match languages.len() {
        1..=MAX_LANGUAGES => languages.join("+"),
        _ => "eng".to_owned(),
    };
    for layout in LAYOUTS {
        let arguments = [
            "stdin",
            "stdout",
            "-l",
            &languages,
            "--psm",
            layout,
            "-c",
            "tessedit_create_tsv=1",
        ];
        if let Some(text) = text(&run(program, &arguments, picture).await?) {
            return Ok(text);
        }
    }
    Ok(String::new())
}

async fn run(program: &Path, arguments: &[&str], input: &[u8]) -> Result<String, ReadError> {
    let failed = |cause: &dyn std::fmt::Display| {
        ReadError::unavailable(format!("tesseract failed: {cause}; check its installation"))
    };
    let _slot = process::SLOTS.acquire().await;
    let child = command(program).and_then(|mut command| command.args(arguments).spawn());
    let child = child.map_err(|error| failed(&error))?;
    let ended = tokio::time::timeout(MAX_WAIT, process::exchange(child, input)).await;
    let ended = ended.map_err(|_| ReadError::unavailable("tesseract took too long"))?;
    match ended.map_err(|error| failed(&error))? {
        (status, output) if status.success() => Ok(String::from_utf8_lossy(&output).into_owned()),
        (status, _) => Err(failed(&status)),
    }
}

fn command(program: &Path) -> io::Result<tokio::process::Command> {
    let mut command = util::process::command(program);
    // Its threads spin, and would starve a model beside it.
    command.env("OMP_THREAD_LIMIT", "1");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut readable = vec![program.to_owned()];
    let installation = program.ancestors().nth(2);
    readable.extend(
        installation
            .into_iter()
            .flat_map(|it| [it.join("lib"), it.join("share")]),
    );
    if let Some(languages) = std::env::var_os("TESSDATA_PREFIX") {
        command.env("TESSDATA_PREFIX", &languages);
        readable.push(languages.into());
    }
    if sandbox::probe().is_ok() {
        let confinement = Confinement {
            writable: Some(Vec::new()),
            readable,
            private: Vec::new(),
            network: false,
        };
        sandbox::confine(&mut command, &confinement)?;
    }
    Ok(command)
}

/// The lines in tesseract's table of words. None if most are unreadable.
fn text(table: &str) -> Option<String> {
    let words = table.lines().filter_map(|row| {
        let fields = row.split('\t').collect_vec();
        let &[_, _, block, paragraph, line, .., confidence, word] = &fields[..] else {
            return None;
        };
        let confidence: f32 = confidence.parse().ok()?;
        (!word.trim().is_empty()).then_some(((block, paragraph, line), confidence, word))
    });
    let mut lines = Vec::new();
    let mut balance = 0.0;
    for (_, words) in &words.chunk_by(|(line, ..)| *line) {
        let words = words.collect_vec();
        let margin: f32 = words.iter().map(|(_, it, _)| it - MIN_CONFIDENCE).sum();
        balance += margin;
        lines.push(if margin < 0.0 {
            UNREADABLE.to_owned()
        } else {
            words.iter().map(|(.., word)| word).join(" ")
        });
    }
    lines.dedup_by(|one, other| one == other && one == UNREADABLE);
    // One sure word is as likely a pattern that looks like one.
    (balance > 100.0 - MIN_CONFIDENCE).then(|| lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doubtful_line_is_marked_and_noise_gives_no_text() {
        let word = |line, confidence, word| {
            format!("5\t1\t1\t1\t{line}\t1\t0\t0\t9\t9\t{confidence}\t{word}\n")
        };
        let sure = word(1, 96, "Milk") + &word(1, 91, "1.20");
        let noise = word(2, 20, "~ae");
        assert_eq!(text(&(sure + &noise)).unwrap(), "Milk 1.20\n[unreadable]");
        assert_eq!(text(&noise), None);
    }
}
