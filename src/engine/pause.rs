//! Giving the GPU back. The pause is a stored fact that every process checks before it calls a model.

use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;

use crate::{
    config::Config,
    model::Hosts,
    store::{Pause, Store, StoreError},
    util::time,
};

pub async fn pause(
    store: &Store,
    hosts: &Hosts,
    config: &Config,
    length: Option<Duration>,
) -> Result<String, StoreError> {
    let until = length.and_then(|length| Timestamp::now().checked_add(length).ok());
    let chosen = store
        .write_durably(move |db| {
            db.set_pause(Some(Pause { until }))
                .and_then(|()| db.all_chosen_models())
        })
        .await?;
    let chosen: Vec<_> = chosen
        .iter()
        .map(|name| config.models.named(name))
        .collect();
    let unload = async |model| {
        let host = hosts.of(model);
        // Asking first avoids an error for a model that is not even installed.
        if host.loaded(model).await?.is_some() {
            host.unload(model).await
        } else {
            Ok(())
        }
    };
    let mut failures: Vec<_> = join_all(config.all_models().into_iter().chain(&chosen).map(unload))
        .await
        .into_iter()
        .filter_map(Result::err)
        .collect();
    failures.dedup();
    let until = until.map_or_else(
        || "you resume".to_owned(),
        |end| time::local(end, &config.zone),
    );
    Ok(match failures.first() {
        None => format!("Paused until {until}. The models are unloaded, and messages will wait."),
        Some(failure) => {
            format!("Paused until {until}, but a model could not be unloaded. {failure}")
        }
    })
}

pub async fn resume(store: &Store) -> Result<&'static str, StoreError> {
    let was = store
        .write_durably(|db| db.pause().and_then(|was| db.set_pause(None).map(|()| was)))
        .await?;
    Ok(if was.is_some() {
        "Resumed."
    } else {
        "It was not paused."
    })
}
