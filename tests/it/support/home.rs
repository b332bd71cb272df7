//! A temporary home folder, wired to a fake Discord and a scripted model.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::bot::Bot;
use super::check::{Text, Yaml, excerpt, items, merge};
use super::discord::{Discord, MEMBER, TOKEN};
use super::mcp::Mcp;
use super::model::{MAIN, MODEL, Model, Reply, Request, call, say};
use super::process::{Output, Process};

/// The system prompt by which the scripted model knows an agent.
pub fn persona(name: &str) -> String {
    format!("Your name is {name}.")
}

pub struct Home {
    pub discord: Discord,
    pub model: Model,
    /// Holds the home, so that even `../` is temporary.
    root: TempDir,
    settings: RefCell<Value>,
    env: RefCell<BTreeMap<String, String>>,
    spawned: Cell<usize>,
}

impl Home {
    /// A home whose orchestrator is [`MAIN`] on [`MODEL`], and which admits [`MEMBER`] beside the
    /// owner.
    pub fn new() -> Self {
        let home = Self {
            discord: Discord::new(),
            model: Model::new(),
            root: tempfile::Builder::new()
                .prefix("llamero")
                .tempdir()
                .unwrap(),
            settings: RefCell::default(),
            env: RefCell::default(),
            spawned: Cell::default(),
        };
        for folder in ["home/workspace", "user", "tmp", "output"] {
            fs::create_dir_all(home.root.path().join(folder)).unwrap();
        }
        home.inherit("PATH").inherit("LLVM_PROFILE_FILE");
        home.env("HOME", &home.outside("user"))
            .env("TMPDIR", &home.outside("tmp"));
        home.env("LANG", "C.UTF-8")
            .env("TZ", "UTC")
            .env("NO_COLOR", "1");
        // With this set, even a file without `base_url` reaches only the fake.
        home.env("OLLAMA_HOST", &home.model.url())
            .env("DISCORD_BOT_TOKEN", TOKEN);
        home.set(json!({
            "model": {"name": MODEL},
            "system_prompt": persona(MAIN),
            // Or results would depend on whether tesseract is installed.
            "runtime": {"ocr": "off"},
            "gateway": {"api_url": home.discord.url(), "allow": {"users": [MEMBER]}},
        }));
        home
    }

    /// Merges `changes` into `settings.yaml`. `null` removes a key.
    pub fn set(&self, changes: impl Yaml) -> &Self {
        merge(&mut self.settings.borrow_mut(), changes.value());
        self.write(
            "settings.yaml",
            serde_yaml::to_string(&*self.settings.borrow()).unwrap(),
        );
        self
    }

    /// Defines a subagent that the scripted model knows by `name`, or changes its fields.
    pub fn agent(&self, name: &str, fields: impl Yaml) -> &Self {
        let mut agent = json!({"description": format!("Does the {name} work."), "system_prompt": persona(name)});
        merge(&mut agent, fields.value());
        self.set(json!({"subagents": {name: agent}}))
    }

    /// A stdio MCP server that no agent has yet. See [`Mcp`] for its quirks.
    pub fn mcp(&self, name: &str, quirks: impl Yaml) -> Mcp {
        Mcp::new(
            name,
            self.root.path().join(format!("mcp-{name}")),
            &quirks.value(),
        )
    }

    /// A stdio MCP server, added to the orchestrator's.
    pub fn shared_mcp(&self, name: &str, quirks: impl Yaml) -> Mcp {
        let server = self.mcp(name, quirks);
        let mut entries = items(&self.settings.borrow()["mcp_servers"]).to_vec();
        entries.push(server.entry());
        self.set(json!({"mcp_servers": entries}));
        server
    }

    pub fn skill(&self, folder: &str, description: &str, body: &str) {
        let name = folder.rsplit('/').next().unwrap();
        let text = format!("---\nname: {name}\ndescription: {description}\n---\n{body}\n");
        self.write(&format!("{folder}/SKILL.md"), text);
    }

    pub fn env(&self, name: &str, value: &str) -> &Self {
        self.env.borrow_mut().insert(name.into(), value.into());
        self
    }

    /// Passes on one of the test's own variables, if it is set. Real MCP servers need a few.
    pub fn inherit(&self, name: &str) -> &Self {
        std::env::var(name).map_or(self, |value| self.env(name, &value))
    }

    pub fn unset(&self, name: &str) -> &Self {
        self.env.borrow_mut().remove(name);
        self
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join("home").join(relative)
    }

    /// The absolute path of something beside the home.
    pub fn outside(&self, name: &str) -> String {
        self.root.path().join(name).to_str().unwrap().into()
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn exists(&self, relative: &str) -> bool {
        self.path(relative).exists()
    }

    /// Every file under a folder, at any depth.
    pub fn files(&self, relative: &str) -> Vec<PathBuf> {
        fn walk(path: PathBuf) -> Vec<PathBuf> {
            match fs::read_dir(&path) {
                Ok(entries) => entries
                    .flatten()
                    .flat_map(|entry| walk(entry.path()))
                    .collect(),
                Err(_) => Vec::from_iter(path.is_file().then_some(path)),
            }
        }
        walk(self.path(relative))
    }

    /// Every byte in the data folder, as lossy text.
    pub fn stored(&self) -> String {
        let bytes: Vec<u8> = self
            .files("data")
            .iter()
            .flat_map(|path| fs::read(path).unwrap_or_default())
            .collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path("data/llamero.db")).unwrap()
    }

    /// The number that a query of the database gives.
    #[track_caller]
    pub fn count(&self, query: &str) -> i64 {
        let database = self.database();
        database.query_row(query, [], |row| row.get(0)).unwrap()
    }

    /// `llamero ARGS` in the home, with only the home's environment.
    pub fn command(&self, args: &[&str]) -> Command {
        if args.iter().any(|arg| ["run", "doctor"].contains(arg)) {
            assert!(
                self.read("settings.yaml").contains(&self.discord.url()),
                "this would reach the real Discord"
            );
        }
        let mut command = Command::new(env!("CARGO_BIN_EXE_llamero"));
        command
            .args(args)
            .current_dir(self.path(""))
            .env_clear()
            .envs(&*self.env.borrow());
        command
    }

    pub fn spawn(&self, command: Command, input: &str) -> Process {
        self.spawned.set(self.spawned.get() + 1);
        Process::spawn(command, input, &self.output(self.spawned.get()))
    }

    #[track_caller]
    pub fn cli(&self, args: &[&str]) -> Output {
        self.pipe(args, "")
    }

    #[track_caller]
    pub fn pipe(&self, args: &[&str], input: &str) -> Output {
        self.spawn(self.command(args), input).finish()
    }

    /// The answer that a successful `ask` prints.
    #[track_caller]
    pub fn ask(&self, prompt: &str) -> String {
        self.cli(&["ask", prompt]).ok().out.trim_end().into()
    }

    /// One `ask` in which the orchestrator takes `steps` and then answers. Returns its last
    /// request.
    #[track_caller]
    pub fn turn(&self, steps: impl IntoIterator<Item = Reply>) -> Request {
        self.turn_of(MAIN, &[], steps)
    }

    /// Like [`Home::turn`], for any agent and with further flags.
    #[track_caller]
    pub fn turn_of(
        &self,
        agent: &str,
        flags: &[&str],
        steps: impl IntoIterator<Item = Reply>,
    ) -> Request {
        self.model
            .script(agent, steps.into_iter().chain([say("That is all.")]));
        let straight: &[&str] = if agent == MAIN {
            &[]
        } else {
            &["--agent", agent]
        };
        self.cli(&[&["ask"], straight, flags, &["Go ahead."]].concat())
            .ok()
            .out
            .has("That is all.");
        self.model.last(agent)
    }

    /// What the orchestrator is told when it calls one tool, with approval given.
    #[track_caller]
    pub fn result(&self, tool: &str, arguments: impl Yaml) -> String {
        self.turn_of(MAIN, &["--yes"], [call(tool, arguments)])
            .results()
            .concat()
    }

    /// The runs of the latest turn, from `trace --json`.
    #[track_caller]
    pub fn trace(&self) -> Vec<Value> {
        items(&self.cli(&["trace", "--json"]).ok().json()).to_vec()
    }

    /// Stderr of the process that was started last.
    pub fn log(&self) -> String {
        fs::read_to_string(self.output(self.spawned.get()).with_extension("err")).unwrap()
    }

    /// Starts `llamero run` and waits until it is online.
    #[track_caller]
    pub fn start(&self) -> Bot<'_> {
        Bot::start(self)
    }

    fn output(&self, number: usize) -> PathBuf {
        Path::new(&self.outside("output")).join(number.to_string())
    }
}

impl Drop for Home {
    /// Shows the evidence when a test fails.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        let logs = (1..=self.spawned.get())
            .rev()
            .flat_map(|n| fs::read_to_string(self.output(n).with_extension("err")));
        for log in logs.filter(|log| !log.is_empty()).take(2) {
            eprintln!("--- stderr, latest process first\n{}", excerpt(&log));
        }
        for request in self.model.requests().iter().rev().take(4).rev() {
            eprintln!("--- {} was told\n{:.600}", request.agent, request.news());
        }
        eprintln!("--- Discord\n{}", excerpt(&self.discord.transcript()));
    }
}
