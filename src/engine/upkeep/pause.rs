//! Giving the GPU back. The pause is a stored fact that every process checks before it calls a
//! model.

use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;

use crate::{
    config::{Config, Model},
    model::{Hosts, ModelError},
    store::{Pause, Store, StoreError},
    util::time,
};

/// Holds all work and unloads the models. Returns what to tell the owner.
pub async fn pause(
    store: &Store,
    hosts: &Hosts,
    config: &Config,
    length: Option<Duration>,
) -> Result<String, StoreError> {
    let until = length.and_then(|length| Timestamp::now().checked_add(length).ok());
    let begin = store.write_durably(move |db| {
        db.set_pause(Some(Pause { until }))?;
        db.all_chosen_models()
    });
    let chosen_names = begin.await?;

    let chosen: Vec<Model> = chosen_names
        .iter()
        .map(|name| config.models.named(name))
        .collect();
    let models = config.all_models().into_iter().chain(&chosen);
    let models = models.chain(&config.embedding_model);
    let models = models.chain(config.ocr.as_ref().and_then(|ocr| ocr.model()));
    let unloaded = join_all(models.map(|model| unload(hosts, model))).await;

    let until = match until {
        Some(end) => time::local(end, &config.zone),
        None => "you resume".to_owned(),
    };
    Ok(match unloaded.into_iter().find_map(Result::err) {
        None => format!("Paused until {until}. The models are unloaded, and messages will wait."),
        Some(failure) => {
            format!("Paused until {until}, but a model could not be unloaded. {failure}")
        }
    })
}

async fn unload(hosts: &Hosts, model: &Model) -> Result<(), ModelError> {
    let host = hosts.of(model);
    // Asking first avoids an error for a model that is not even installed.
    if host.loaded(model).await?.is_some() {
        host.unload(model).await?;
    }
    Ok(())
}

/// Ends a pause. Returns what to tell the owner.
pub async fn resume(store: &Store) -> Result<&'static str, StoreError> {
    let end = store.write_durably(|db| {
        let was_paused = db.pause()?.is_some();
        db.set_pause(None)?;
        Ok(was_paused)
    });
    if end.await? {
        Ok("Resumed.")
    } else {
        Ok("It was not paused.")
    }
}
