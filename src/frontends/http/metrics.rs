//! `GET /metrics`, for Prometheus.

use std::{sync::atomic::AtomicU64, time::Duration};

use axum::{extract::State, http::header::CONTENT_TYPE, response::IntoResponse};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::{ConstGauge, Gauge},
    },
    registry::{Metric, Registry},
};

use super::{auth::Caller, error::ApiError};
use crate::{
    domain::identity::Rank,
    engine::{EngineHandle, Measurements},
};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;

pub async fn show(
    Caller(key): Caller,
    State(engine): State<EngineHandle>,
) -> Result<impl IntoResponse, ApiError> {
    if key.rank != Rank::Owner {
        return Err(ApiError::NoOwnersKey);
    }
    let measurements = engine.measurements().await?;
    let mut registry = Registry::with_prefix("llamero");
    add_work(&mut registry, &measurements);
    add_usage(&mut registry, &measurements);
    add_queues(&mut registry, &measurements);
    add_health(&mut registry, &measurements, engine.health().await.is_ok());

    let mut text = String::new();
    encode(&mut text, &registry).expect("writing to a string cannot fail");
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], text))
}

fn add_work(registry: &mut Registry, measurements: &Measurements) {
    let turns = family::<Counter>(registry, "turns", "Turns that have ended");
    for ((agent, status), count) in &measurements.counts.turns {
        let labels = labels([("agent", agent), ("status", status)]);
        turns.get_or_create(&labels).inc_by(*count);
    }
    let slips = family::<Counter>(
        registry,
        "slips",
        "Replies that could not be used as they were",
    );
    for ((agent, kind), count) in &measurements.counts.slips {
        let labels = labels([("agent", agent), ("kind", kind)]);
        slips.get_or_create(&labels).inc_by(*count);
    }
}

fn add_usage(registry: &mut Registry, measurements: &Measurements) {
    let tokens = family::<Counter>(registry, "tokens", "Tokens that models read and wrote");
    let seconds = family::<Counter<f64, AtomicU64>>(
        registry,
        "model_seconds",
        "Time that requests to models took",
    );
    for ((agent, model), usage) in &measurements.counts.usage {
        let with = |label| labels([("agent", agent), ("model", model), label]);
        for (kind, count) in [
            ("prompt", usage.prompt_tokens),
            ("output", usage.output_tokens),
        ] {
            tokens.get_or_create(&with(("kind", kind))).inc_by(count);
        }
        for (phase, millis) in [
            ("queue", usage.queue_ms),
            ("load", usage.load_ms),
            ("read", usage.prefill_ms),
            ("write", usage.generation_ms),
        ] {
            let time = Duration::from_millis(millis).as_secs_f64();
            seconds.get_or_create(&with(("phase", phase))).inc_by(time);
        }
    }
}

fn add_queues(registry: &mut Registry, measurements: &Measurements) {
    let open_turns = ConstGauge::new(measurements.open_turns);
    registry.register(
        "open_turns",
        "Turns that are running or waiting",
        open_turns,
    );
    let requests = family::<Gauge<u64, AtomicU64>>(
        registry,
        "queue_requests",
        "Requests in each model host's queue",
    );
    for (host, load) in &measurements.queues {
        for (state, count) in [("running", load.running), ("waiting", load.waiting)] {
            let labels = labels([("host", host), ("state", state)]);
            requests.get_or_create(&labels).inc_by(count as u64);
        }
    }
}

fn add_health(registry: &mut Registry, measurements: &Measurements, is_healthy: bool) {
    let servers = family::<Gauge>(registry, "mcp_server_up", "Whether an MCP server works");
    for server in &measurements.servers {
        let labels = labels([("server", &server.name), ("agent", &server.owner)]);
        servers.get_or_create(&labels).set(server.is_up.into());
    }
    let healthy = ConstGauge::new(i64::from(is_healthy));
    registry.register("healthy", "Whether /healthz succeeds", healthy);
    let paused = ConstGauge::new(i64::from(measurements.is_paused));
    registry.register("paused", "Whether an owner has paused the bot", paused);
    let uptime = ConstGauge::new(measurements.uptime.as_secs_f64());
    registry.register("uptime_seconds", "Time since the bot started", uptime);
}

/// A new metric in the registry, with one value for each set of labels.
fn family<M: Default>(registry: &mut Registry, name: &str, help: &str) -> Family<Labels, M>
where
    Family<Labels, M>: Metric,
{
    let family = Family::default();
    registry.register(name, help, family.clone());
    family
}

fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    Vec::from(pairs.map(|(name, value)| (name, value.to_owned())))
}
