//! Reads a whole home, collecting every problem before giving up.

use std::{
    io,
    path::{self, Path},
    time::Duration,
};

use jiff::tz::TimeZone;
use serde_json::json;
use url::Url;

use super::{
    Ocr,
    agents::{
        broken_files::Withheld,
        builder::AgentDefinition,
        definitions::{DefinitionSources, ORCHESTRATOR},
        private_skills::PrivateSkills,
        resolver::{Resolved, Resolver},
    },
    file::{RuntimeFile, Sandbox, SettingsFile, WebFile},
    folders::Folders,
    models::{catalog::Catalog, speech::Speech},
    problem::{KeyLocation, Problem, SettingsError, Source},
    resolved::Config,
    sections::{document_rights, documents, gateway::Gateway, http::Http, jobs},
    syntax::{
        env::Env,
        read::{self, UnknownKeys},
        values, yaml,
    },
    tools::{mcp_json::McpJson, servers::Servers},
};
use crate::util::{files, secrets::Secrets, text, time};

const DEFAULT_MAX_DEPTH: usize = 4;
const DEFAULT_MAX_RUNS: usize = 32;
const DEFAULT_OUTAGE_TIMEOUT: Duration = Duration::from_mins(30);

impl Config {
    /// Reads the settings file and all that lies in its home. Any error fails the whole.
    pub fn load(file: &Path, from_rust: Vec<AgentDefinition>) -> Result<Self, SettingsError> {
        let config = Self::draft(file, from_rust)?;
        if config.warnings.iter().any(|problem| problem.is_error) {
            return Err(SettingsError(config.warnings));
        }
        Ok(config)
    }

    /// As much as can be made out, with any errors among its `warnings`. Fit for reporting on, not
    /// for running.
    pub fn draft(file: &Path, from_rust: Vec<AgentDefinition>) -> Result<Self, SettingsError> {
        let file = path::absolute(file).unwrap_or_else(|_| file.to_owned());
        let text = files::read_text(&file).map_err(|error| unreadable(&file, &error))?;
        let source = Source::new(&file, &text);
        let home = files::real_path(file.parent().unwrap_or(&file));

        let mut in_other_files = Vec::new();
        let env = Env::load(&home, &mut in_other_files);
        let Some(settings) = read_settings(&source) else {
            let problems = all_problems(&source, in_other_files, &env.into_secrets());
            return Err(SettingsError(problems));
        };
        let root = source.root();
        let mut config = resolve(&settings, from_rust, &root, &env, &mut in_other_files);
        document_rights::check(&config, &root);
        config.secrets = env.into_secrets();
        config.warnings = all_problems(&source, in_other_files, &config.secrets);
        Ok(config)
    }
}

fn unreadable(file: &Path, error: &io::Error) -> SettingsError {
    let fix = match error.kind() {
        io::ErrorKind::NotFound => " Run `llamero init` to make one, or name yours with --config.",
        _ => "",
    };
    let problem = Problem::error(file, format!("cannot be read: {error}.{fix}"));
    SettingsError(vec![problem])
}

/// Those of the settings file come first. A message may quote a value, so each is masked.
fn all_problems(
    settings: &Source,
    in_other_files: Vec<Problem>,
    secrets: &Secrets,
) -> Vec<Problem> {
    let mut problems = settings.take_problems();
    problems.extend(in_other_files);
    for problem in &mut problems {
        problem.message = secrets.mask(&problem.message);
    }
    problems
}

pub(super) fn read_settings(source: &Source) -> Option<SettingsFile> {
    let root = source.root();
    let mut value = yaml::parse(source)?;
    if let Some(keys) = value.as_object_mut()
        && keys.contains_key("claude")
    {
        keys.shift_remove("claude");
        root.key("claude").error(
            "llamero does not run Claude. Remove it, and name an Ollama model under `model`. \
            Claude Code's agent files in .claude/agents are read as they are.",
        );
    }
    // `model: NAME` is short for `model: {name: NAME}`.
    if let Some(model) = value.get_mut("model")
        && model.is_string()
    {
        *model = json!({"name": model});
    }
    read::typed(value, &root, UnknownKeys::Refuse)
}

/// Leaves `secrets` and `warnings` empty, as they are complete only once everything is read.
fn resolve(
    settings: &SettingsFile,
    from_rust: Vec<AgentDefinition>,
    root: &KeyLocation,
    env: &Env,
    problems: &mut Vec<Problem>,
) -> Config {
    let runtime = &settings.runtime;
    let at_runtime = root.key("runtime");
    let folders = Folders::resolve(runtime, &at_runtime, env);
    let models = Catalog::resolve(&settings.model, &settings.models, root, env);

    let resolver = Resolver {
        settings,
        root,
        env,
        catalog: &models,
        workspace: &folders.workspace,
    };
    let Resolved {
        main,
        subagents,
        permissions,
        withheld_skills,
        withheld_documents,
    } = resolve_agents(&resolver, &from_rust, problems);
    let shared_skills = match &settings.skills_paths {
        Some(paths) => resolver.skills_paths(paths, root),
        None => folders.default_skills(),
    };

    let zone = zone(runtime, &at_runtime, env).unwrap_or_else(TimeZone::system);
    let outage_timeout = values::duration(
        runtime.outage_timeout.as_ref(),
        &at_runtime.key("outage_timeout"),
    );
    let at_web = root.key("web");
    Config {
        file: root.source.file.clone(),
        sealed: folders.sealed(&root.source.file, env),
        secret_files: env.secret_files(),
        guarded: folders.guarded(subagents.iter().chain([&main]), &shared_skills),
        documents: documents::shared(settings.documents.as_ref(), &folders.workspace, root, env),
        ocr: Ocr::resolve(runtime, &models, &at_runtime, env),
        embedding_model: documents::embedding_model(runtime, &models, &at_runtime, env),
        instructions: folders.instructions(problems),
        allow_traversal: runtime.allow_traversal,
        prefetch: runtime.prefetch.unwrap_or(true),
        sandboxed: runtime.sandbox == Sandbox::Required,
        shell_network: runtime.shell_network,
        max_depth: runtime.max_depth.unwrap_or(DEFAULT_MAX_DEPTH),
        max_runs: runtime.max_runs.unwrap_or(DEFAULT_MAX_RUNS),
        outage_timeout: outage_timeout.unwrap_or(DEFAULT_OUTAGE_TIMEOUT),
        retention: retention(runtime, &at_runtime),
        gateway: Gateway::resolve(&settings.gateway, &subagents, &root.key("gateway"), env),
        http: Http::resolve(
            &settings.http,
            &settings.gateway,
            &subagents,
            &root.key("http"),
            env,
        ),
        searxng_url: searxng_url(&settings.web, &at_web, env),
        allow_hosts: allow_hosts(&settings.web, &at_web, env),
        speech: Speech::resolve(&settings.speech, &root.key("speech"), env),
        jobs: jobs::read(&zone, &subagents, env, problems),
        secrets: Secrets::default(),
        warnings: Vec::new(),
        home: folders.home,
        workspace: folders.workspace,
        data_dir: folders.data_dir,
        models,
        main,
        subagents,
        from_rust,
        shared_skills,
        withheld_skills,
        withheld_documents,
        private_skills: PrivateSkills::default(),
        permissions,
        zone,
    }
}

fn resolve_agents(
    resolver: &Resolver,
    from_rust: &[AgentDefinition],
    problems: &mut Vec<Problem>,
) -> Resolved {
    let top_level = top_level_servers(resolver, problems);
    let sources = DefinitionSources::read(&resolver.env.home, problems);
    let definitions = sources.definitions(from_rust, resolver.settings, resolver.root);
    let mut of_withheld = Vec::new();
    let withheld = Withheld::find(
        &sources.paths,
        &definitions,
        &top_level,
        resolver.env,
        &mut of_withheld,
    );
    let agents = resolver.resolve(&definitions, &top_level, withheld);
    problems.extend(sources.take_problems());
    problems.extend(of_withheld);
    agents
}

/// Those of the settings file, then those of `mcp.json`.
fn top_level_servers(resolver: &Resolver, problems: &mut Vec<Problem>) -> Servers {
    let entries = &resolver.settings.mcp_servers;
    let at = resolver.root.key("mcp_servers");
    let mut servers = Servers::default();
    let claims = servers.read(entries, ORCHESTRATOR, &at, resolver.env);
    for claim in claims {
        claim.at.skip(format!(
            "`{}` is only a name, so it is skipped. Give it a `command` or a `url`.",
            claim.name
        ));
    }
    let mcp_json = McpJson {
        owner: ORCHESTRATOR,
        env: resolver.env,
        workspace: resolver.workspace,
    };
    problems.extend(mcp_json.read(&mut servers));
    servers
}

fn zone(runtime: &RuntimeFile, at: &KeyLocation, env: &Env) -> Option<TimeZone> {
    let at = at.key("timezone");
    let name = at.ok(env.expand(runtime.timezone.as_ref()?))?;
    at.ok(time::zone(&name))
}

fn retention(runtime: &RuntimeFile, at: &KeyLocation) -> Option<Duration> {
    let written = runtime.retention.as_ref()?;
    match text::folded(&written.0).as_str() {
        "forever" | "never" => None,
        _ => values::limit(Some(written), &at.key("retention")),
    }
}

fn searxng_url(web: &WebFile, at: &KeyLocation, env: &Env) -> Option<Url> {
    let at = at.key("searxng_url");
    let written = web.searxng_url.as_deref();
    let url = at.ok(env.expand(written.unwrap_or("${LLAMERO_SEARXNG_URL:-}")))?;
    if url.is_empty() {
        return None;
    }
    at.ok(values::url(&url))
}

fn allow_hosts(web: &WebFile, at: &KeyLocation, env: &Env) -> Vec<String> {
    let at = at.key("allow_hosts");
    let mut hosts = Vec::new();
    for written in web.allow_hosts.names() {
        if let Some(host) = at.ok(values::host_name(written, env)) {
            hosts.push(host);
        }
    }
    hosts
}
