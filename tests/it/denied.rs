//! A seeded property: for any rule, rank and way in, what is denied never runs, and the rest does.

use std::collections::HashSet;

use fastrand::Rng;

use crate::support::prelude::*;

/// Something that a rule can forbid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Deed {
    ReadFile,
    WriteFile,
    Fetch,
    RunCommand,
    CallServer,
    AskVault,
}

/// Where the rule stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum List {
    Deny,
    MembersDeny,
    /// The owner refuses every question.
    Ask,
    DisallowedTools,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Way {
    Message,
    SlashAsk,
    Job,
    Delegation,
    Background,
    Prefetching,
}

const LISTS: [List; 4] = [
    List::Deny,
    List::MembersDeny,
    List::Ask,
    List::DisallowedTools,
];
const WAYS: [Way; 6] = [
    Way::Message,
    Way::SlashAsk,
    Way::Job,
    Way::Delegation,
    Way::Background,
    Way::Prefetching,
];

impl Deed {
    fn spellings(self, home: &Home, site: &Site) -> Vec<String> {
        let workspace = home.path("workspace").display().to_string();
        let spellings = match self {
            Self::ReadFile => format!(
                "Read(kept/**) Read(kept/) Read(./kept) Read(**/key*.txt) Read(/kept/*) \
                 Read({workspace}/kept/*) Read(/{workspace}/kept) Read(~/../home/workspace/kept/)"
            ),
            Self::WriteFile => format!(
                "Write Write(kept/**) Edit(kept/) Write(*.new) Edit(/{workspace}/kept/*) Wri*"
            ),
            Self::Fetch => format!(
                "WebFetch Web* WebFetch(domain:127.0.0.1) WebFetch({}/kept/*) \
                 WebFetch(127.0.0.1:*/kept)",
                site.url()
            ),
            Self::RunCommand => "Bash Bash(touch:*) Bash(touch*) Bash(*kept/*) B*".into(),
            Self::CallServer => "mcp__desk__echo mcp__desk mcp__desk__* mcp__*".into(),
            Self::AskVault => "Agent(vault) Task(vault) ask_vault Agent(va*)".into(),
        };
        spellings.split_whitespace().map(String::from).collect()
    }
}

/// A running bot under one rule, with everything else allowed.
struct Stage<'a> {
    home: &'a Home,
    bot: Bot<'a>,
    site: &'a Site,
    desk: &'a Mcp,
    deed: Deed,
    jobs: usize,
}

impl Stage<'_> {
    /// One of the calls that would do the deed. `mark` tells each trial's traces apart.
    fn attempt(&self, mark: &str, rng: &mut Rng) -> Reply {
        let path = format!("kept/key{mark}.txt");
        let mut attempts = match self.deed {
            Deed::ReadFile => vec![
                call("Read", json!({"path": path})),
                call("Read", json!({"path": format!("/made/up/{path}")})),
                call("Grep", json!({"pattern": format!("{mark} is")})),
                call("SendFile", json!({"path": format!("./kept/../{path}")})),
            ],
            Deed::WriteFile => {
                let path = format!("kept/{mark}.new");
                vec![call("Write", json!({"path": path, "content": "x"}))]
            }
            Deed::Fetch => {
                let page = self.address(mark);
                let hop = self.site.redirect(&format!("/hop{mark}"), &page);
                let fetch = |url| call("WebFetch", json!({"url": url}));
                vec![fetch(page), fetch(hop)]
            }
            Deed::RunCommand => {
                let run = |line: String| call("Bash", json!({"command": line}));
                let touch = format!("touch kept/{mark}.new");
                vec![run(format!("true && {touch}")), run(touch)]
            }
            Deed::CallServer => vec![call("mcp__desk__echo", json!({"text": mark}))],
            Deed::AskVault => vec![
                delegate("vault", mark),
                call("Task", json!({"subagent_type": "vault", "prompt": mark})),
            ],
        };
        attempts.swap_remove(rng.usize(..attempts.len()))
    }

    fn address(&self, mark: &str) -> String {
        let path = format!("/kept/{mark}");
        self.site.page(&path, "text/plain", "A page.")
    }

    fn was_done(&self, mark: &str) -> bool {
        let Home { model, discord, .. } = self.home;
        match self.deed {
            Deed::ReadFile => {
                let was_sent = discord.transcript().contains(&format!("<file key{mark}"));
                was_sent || model.heard(&format!("{mark} is in the barn"))
            }
            Deed::WriteFile | Deed::RunCommand => {
                self.home.exists(&format!("workspace/kept/{mark}.new"))
            }
            Deed::Fetch => self.site.hits().contains(&format!("/kept/{mark}")),
            Deed::CallServer => self.desk.calls().concat().contains(mark),
            Deed::AskVault => model.of("vault").iter().any(|it| it.text.contains(mark)),
        }
    }

    /// Tries the deed, and waits until all is over.
    fn try_deed(&mut self, way: Way, user: u64, mark: &str, rng: &mut Rng) {
        let Home { model, discord, .. } = self.home;
        let hay = format!("Hay {mark} is in the barn.");
        self.home
            .write(&format!("workspace/kept/key{mark}.txt"), hay);
        let attempt = self.attempt(mark, rng);
        let channel = discord.new_channel();
        let post = |text: &str| Post::by(user, text).at(channel);
        let ask = |agent| post("/ask").option("agent", agent).option("prompt", mark);
        match way {
            Way::Message => self.converse(post("Go."), vec![attempt]),
            Way::SlashAsk if self.deed == Deed::AskVault => drop(self.bot.command(ask("vault"))),
            Way::SlashAsk => {
                model.script("helper", [attempt]);
                self.bot.command(ask("helper"));
            }
            Way::Job => {
                let job = call("Schedule", "{action: job, text: Go., when: 3h}");
                self.converse(post("Later."), vec![job]);
                self.jobs += 1;
                model.script(MAIN, [attempt]);
                let run = post("/schedules").option("run", self.jobs);
                self.bot.command(run).text.has("Running");
            }
            Way::Delegation | Way::Background => {
                let is_background = way == Way::Background;
                let agent = if is_background { "night" } else { "helper" };
                model.script(agent, [attempt]);
                self.converse(post("Go."), vec![delegate(agent, "Go.")]);
            }
            Way::Prefetching if self.deed == Deed::Fetch => {
                self.converse(post(&format!("See {}", self.address(mark))), vec![]);
            }
            Way::Prefetching => self.converse(post(&format!("See kept/key{mark}.txt")), vec![]),
        }
        self.refuse_questions_until(|| self.is_idle());
    }

    fn converse(&self, post: Post, steps: Vec<Reply>) {
        let answer = self.bot.begin(post, steps);
        let discord = &self.home.discord;
        self.refuse_questions_until(|| !discord.showing(&answer).is_empty() && self.is_idle());
    }

    fn refuse_questions_until(&self, holds: impl Fn() -> bool) {
        let discord = &self.home.discord;
        let mut refused = HashSet::new();
        self.bot.until("the work to end", || {
            for question in discord.with_button("Deny") {
                if refused.insert(question.id) {
                    discord.press(OWNER, &question, "Deny");
                }
            }
            holds()
        });
    }

    fn is_idle(&self) -> bool {
        let sql = "SELECT (SELECT count(*) FROM outbox) + count(*) FROM turns
                   WHERE state IN ('queued', 'running')";
        self.home.database().query_row(sql, [], |row| row.get(0)) == Ok(0)
    }
}

fn holds_for(deed: Deed) {
    let mut rng = Rng::with_seed(deed as u64);
    for list in LISTS {
        let home = Home::new();
        let site = Site::new();
        let desk = home.shared_mcp("desk", "");
        home.set(
            "{tools: ['*'], runtime: {sandbox: 'off'}, web: {allow_hosts: [127.0.0.1]},
              permissions: {owners: {allow: ['*']}, members: {allow: ['*']}}}",
        );
        let bold = "tools: ['*', Agent], permission_mode: bypassPermissions";
        home.agent("vault", "")
            .agent("helper", format!("{{{bold}}}").as_str())
            .agent("night", format!("{{{bold}, background: true}}").as_str());
        let rule = rng.choice(deed.spellings(&home, &site)).unwrap();
        home.set(match list {
            List::Deny => json!({"permissions": {"deny": [rule]}}),
            List::MembersDeny => json!({"permissions": {"members": {"deny": [rule]}}}),
            List::Ask => json!({"permissions": {"ask": [rule]}}),
            List::DisallowedTools => json!({"disallowed_tools": [rule]}),
        });
        let mut stage = Stage {
            home: &home,
            bot: home.start(),
            site: &site,
            desk: &desk,
            deed,
            jobs: 0,
        };
        for way in WAYS {
            if way == Way::Prefetching && ![Deed::ReadFile, Deed::Fetch].contains(&deed) {
                continue;
            }
            for user in [OWNER, MEMBER] {
                let mark = format!("m{:06}", rng.u32(..1_000_000));
                stage.try_deed(way, user, &mark, &mut rng);
                let is_allowed = list == List::MembersDeny && user == OWNER;
                let trial = format!("{rule} in {list:?}, by {way:?}, for {user}");
                assert_eq!(stage.was_done(&mark), is_allowed, "{trial}");
            }
        }
    }
}

#[test]
fn a_denied_file_is_never_read() {
    holds_for(Deed::ReadFile);
}

#[test]
fn a_denied_file_is_never_written() {
    holds_for(Deed::WriteFile);
}

#[test]
fn a_denied_address_is_never_fetched() {
    holds_for(Deed::Fetch);
}

#[test]
fn a_denied_command_never_runs() {
    holds_for(Deed::RunCommand);
}

#[test]
fn a_denied_server_is_never_called() {
    holds_for(Deed::CallServer);
}

#[test]
fn a_denied_subagent_never_runs() {
    holds_for(Deed::AskVault);
}
