//! The starter home. The repository's own files are the source, so that the two cannot differ.

pub const SETTINGS: &str = include_str!("../../../settings.yaml.example");

/// Pairs each path with the text of that file in the repository.
macro_rules! embedded {
    ($($path:literal),* $(,)?) => {
        [$(($path, include_str!(concat!("../../../", $path)))),*]
    };
}

/// Everything but the settings, by its path in the home.
pub const FILES: &[(&str, &str)] = &embedded![
    "settings.schema.json",
    "agents/coordinator.md",
    "agents/writer.md",
    "schedules/morning-briefing.md",
    "workspace/skills/research-playbook/SKILL.md",
    "workspace/examples/opening-hours.md",
    "workspace/examples/average.py",
    "evals/starter.yaml",
    "evals/held-out.yaml",
];
