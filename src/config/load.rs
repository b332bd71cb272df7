//! Reads a whole home, collecting every problem before giving up.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Config,
    agents::{Resolved, Resolver},
    definitions::{self, AgentDefinition, ORCHESTRATOR},
    env::Env,
    file::{ModelFile, Sandbox, SettingsFile},
    gateway::Gateway,
    jobs,
    models::{Catalog, Model},
    problem::{KeyLocation, Problem, SettingsError, Source},
    read::{self, UnknownKeys},
    servers::{self, Servers},
    values, yaml,
};
use crate::util::{files, secrets::Secrets, text, time};

const INSTRUCTIONS: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

impl Config {
    pub fn load(file: &Path, from_rust: Vec<AgentDefinition>) -> Result<Self, SettingsError> {
        let config = Self::draft(file, from_rust)?;
        if config.warnings.iter().any(|problem| problem.is_error) {
            Err(SettingsError(config.warnings))
        } else {
            Ok(config)
        }
    }

    /// As much as can be made out, with any errors among its `warnings`. Fit for reporting on, not for running.
    pub fn draft(file: &Path, from_rust: Vec<AgentDefinition>) -> Result<Self, SettingsError> {
        let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        let text = files::read_text(&file).map_err(|error| {
            let fix = if error.kind() == std::io::ErrorKind::NotFound {
                " Run `llamero init` to make one, or name yours with --config."
            } else {
                ""
            };
            SettingsError(vec![Problem {
                is_error: true,
                ..Problem::warning(&file, format!("cannot be read: {error}.{fix}"))
            }])
        })?;
        let source = Source::new(&file, &text);
        let mut others = Vec::new();
        let env = Env::load(
            &files::real_path(file.parent().unwrap_or(&file)),
            &mut others,
        );
        let config = settings(&source)
            .map(|settings| resolve(&settings, from_rust, &source.root(), &env, &mut others));
        let mut problems = [source.take_problems(), others].concat();
        let secrets = env.secrets.into_inner();
        for problem in &mut problems {
            problem.message = secrets.mask(&problem.message);
        }
        match config {
            Some(config) => Ok(Self {
                secrets,
                warnings: problems,
                ..config
            }),
            None => Err(SettingsError(problems)),
        }
    }
}

fn settings(source: &Source) -> Option<SettingsFile> {
    let mut value = yaml::parse(source)?;
    if value
        .as_object_mut()
        .is_some_and(|keys| keys.shift_remove("claude").is_some())
    {
        let fix = "Remove it, and name an Ollama model under `model`. Claude Code's agent files in .claude/agents \
            are read as they are.";
        source
            .root()
            .key("claude")
            .error(format!("llamero does not run Claude. {fix}"));
    }
    if let Some(name) = value.get_mut("model").filter(|model| model.is_string()) {
        *name = serde_json::json!({"name": name});
    }
    read::typed(value, &source.root(), UnknownKeys::Refuse)
}

fn resolve(
    settings: &SettingsFile,
    from_rust: Vec<AgentDefinition>,
    root: &KeyLocation,
    env: &Env,
    problems: &mut Vec<Problem>,
) -> Config {
    let SettingsFile { runtime, web, .. } = settings;
    let at = root.key("runtime");
    let (workspace, data_dir) = folders(settings, &at, env);
    let models = Catalog::resolve(&settings.model, &settings.models, root, env);
    let resolver = Resolver {
        settings,
        root,
        env,
        catalog: &models,
    };
    let Resolved {
        main,
        subagents,
        permissions,
    } = agents(&resolver, &from_rust, problems);
    let shared_skills = settings.skills_paths.as_ref().map_or_else(
        || vec![workspace.join("skills")],
        |paths| resolver.skills_paths(paths, root),
    );
    let zone = runtime.timezone.as_ref().and_then(|name| {
        at.key("timezone")
            .ok(env.expand(name).and_then(|name| time::zone(&name)))
    });
    let zone = zone.unwrap_or_else(TimeZone::system);
    let searxng_url = web
        .searxng_url
        .as_ref()
        .and_then(|url| root.key("web").key("searxng_url").ok(env.expand(url)));
    let retention = runtime
        .retention
        .as_ref()
        .filter(|text| !["forever", "never"].contains(&text::folded(&text.0).as_str()));

    let sealed = [
        root.source.file.clone(),
        env.home.join(".env"),
        env.home.join("mcp.json"),
        data_dir.clone(),
    ];
    let sealed = sealed
        .into_iter()
        .chain(["/proc", "/sys", "/dev"].map(PathBuf::from))
        .chain(env.secret_files());
    let in_home = definitions::FOLDERS
        .iter()
        .chain(&[jobs::FOLDER, "MEMORY.md"])
        .map(|name| env.home.join(name));
    let of_agents = subagents.iter().chain([&main]).flat_map(|agent| {
        agent
            .skills_paths
            .iter()
            .flatten()
            .chain(&agent.prompt_file)
    });
    let guarded = in_home
        .chain(INSTRUCTIONS.map(|name| workspace.join(name)))
        .chain(of_agents.chain(&shared_skills).cloned());
    Config {
        file: root.source.file.clone(),
        home: env.home.clone(),
        sealed: sealed.map(|path| files::real_path(&path)).collect(),
        guarded: guarded.map(|path| files::real_path(&path)).collect(),
        instructions: instructions(&workspace, problems),
        allow_traversal: runtime.allow_traversal,
        prefetch: runtime.prefetch.unwrap_or(true),
        sandboxed: runtime.sandbox == Sandbox::Required,
        shell_network: runtime.shell_network,
        max_depth: runtime.max_depth.unwrap_or(4),
        max_runs: runtime.max_runs.unwrap_or(32),
        outage_timeout: values::duration(
            runtime.outage_timeout.as_ref(),
            &at.key("outage_timeout"),
        )
        .unwrap_or(Duration::from_mins(30)),
        retention: values::limit(retention, &at.key("retention")),
        gateway: Gateway::resolve(&settings.gateway, &subagents, &root.key("gateway"), env),
        searxng_url: searxng_url
            .filter(|url| !url.is_empty())
            .and_then(|url| root.key("web").key("searxng_url").ok(values::url(&url))),
        allow_hosts: web
            .allow_hosts
            .names()
            .into_iter()
            .filter_map(|host| root.key("web").key("allow_hosts").ok(host_name(host, env)))
            .collect(),
        jobs: jobs::read(&zone, &subagents, env, problems),
        secrets: Secrets::default(),
        warnings: Vec::new(),
        workspace,
        data_dir,
        models,
        main,
        subagents,
        from_rust,
        shared_skills,
        permissions,
        zone,
    }
}

fn folders(settings: &SettingsFile, at: &KeyLocation, env: &Env) -> (PathBuf, PathBuf) {
    let folder = |key: &str, written: &Option<String>, default: &str| {
        at.key(key)
            .ok(env.path(written.as_deref().unwrap_or(default)))
            .unwrap_or_else(|| env.home.join(default))
    };
    let workspace = folder("workspace", &settings.runtime.workspace, "workspace");
    let data_dir = folder("data_dir", &settings.runtime.data_dir, "data");
    if env.home.starts_with(&workspace)
        || data_dir.starts_with(&workspace)
        || workspace.starts_with(&data_dir)
    {
        let fix =
            "so tools could read your secrets and history. Give the workspace a folder of its own.";
        at.key("workspace").error(format!(
            "{} overlaps the home or the data folder, {fix}",
            workspace.display()
        ));
    }
    (workspace, data_dir)
}

fn agents(
    resolver: &Resolver,
    from_rust: &[AgentDefinition],
    problems: &mut Vec<Problem>,
) -> Resolved {
    let Resolver {
        settings,
        root,
        env,
        ..
    } = *resolver;
    let mut top_level = Servers::new();
    for (at, name) in servers::read(
        &settings.mcp_servers,
        ORCHESTRATOR,
        &root.key("mcp_servers"),
        env,
        &mut top_level,
    ) {
        at.skip(format!(
            "`{name}` is only a name, so it is skipped. Give it a `command` or a `url`."
        ));
    }
    problems.extend(servers::read_mcp_json(ORCHESTRATOR, env, &mut top_level));

    let rust = Source::new(Path::new("AgentDefinition"), "");
    let markdown = definitions::markdown_files(&env.home, problems);
    let mut all = definitions::from_rust(from_rust, &rust);
    all.extend(definitions::from_settings(
        &settings.subagents,
        &root.key("subagents"),
    ));
    all.extend(markdown.iter().filter_map(definitions::from_markdown));
    if settings.runtime.general_purpose.unwrap_or(true) {
        all.push(definitions::general_purpose(root.clone(), &all));
    }
    let all = definitions::by_precedence(all.into_iter());
    let agents = resolver.resolve(&all, &top_level);
    problems.extend(
        markdown
            .iter()
            .map(|(source, _)| source)
            .chain([&rust])
            .flat_map(Source::take_problems),
    );
    agents
}

fn instructions(workspace: &Path, problems: &mut Vec<Problem>) -> String {
    let mut texts = INSTRUCTIONS
        .iter()
        .map(|name| workspace.join(name))
        .filter_map(|path| {
            // A command can make links in the workspace, and must not bring a secret into the prompt with one.
            let read = if files::real_path(&path).starts_with(workspace) {
                files::read_optional(&path)
            } else {
                Err(std::io::Error::other("it links outside the workspace"))
            };
            read.map_err(|error| {
                problems.push(Problem::skip(&path, format!("is skipped: {error}.")))
            })
            .ok()
        });
    texts
        .find(|text| !text.trim().is_empty())
        .unwrap_or_default()
        .trim()
        .to_owned()
}

/// A host as URLs spell it. Any scheme or port that was written is dropped.
fn host_name(text: &str, env: &Env) -> Result<String, String> {
    let text = env.expand(text)?;
    let url = values::url(&if text.parse::<std::net::Ipv6Addr>().is_ok() {
        format!("[{text}]")
    } else {
        text
    })?;
    Ok(url.host_str().unwrap_or_default().to_owned())
}

/// The model host of a home that has no settings yet.
pub fn default_host(home: &Path) -> Model {
    let source = Source::new(home, "");
    Catalog::resolve(
        &ModelFile::default(),
        &std::collections::BTreeMap::new(),
        &source.root(),
        &Env::load(home, &mut Vec::new()),
    )
    .main
}

/// The name, the description and the body of a SKILL.md. Its other fields, `allowed-tools` too, mean nothing here.
pub fn skill_file(path: &Path) -> Result<(Option<String>, String, String), Vec<Problem>> {
    #[derive(Deserialize, JsonSchema)]
    struct Fields {
        name: Option<String>,
        description: String,
    }
    const SKIPPED: &str = "This skill is skipped.";
    let (source, body) = read::markdown(path)
        .map_err(|error| vec![Problem::skip(path, format!("{error} {SKIPPED}"))])?;
    let fields = source.optional(SKIPPED, || {
        read::typed::<Fields>(yaml::parse(&source)?, &source.root(), UnknownKeys::Refuse)
    });
    fields
        .map(|fields| (fields.name, fields.description, body))
        .ok_or_else(|| source.take_problems())
}
