//! Commands on schedules, settings and access.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Engine, Invocation, Rendered};
use crate::{
    domain::{
        identity::Admitted,
        ids::{RoleId, UserId},
        schedule::{Schedule, StoredSchedule},
    },
    engine::scheduler,
    tools::schedule,
    util::text::fenced,
};

pub async fn schedules(engine: &Engine, call: &Invocation) -> Rendered {
    let files = if call.person.is_owner() {
        scheduler::of_files(&engine.config(), Timestamp::now())
    } else {
        Vec::new()
    };
    let Some(which) = call.get("cancel").or(call.get("run")) else {
        let all: Vec<_> = schedule::made_in(&engine.store, &call.place)
            .await?
            .iter()
            .chain(&files)
            .map(|due| format!("- {}", schedule::describe(due)))
            .collect();
        return Ok(if all.is_empty() {
            "Nothing is scheduled here.".to_owned()
        } else {
            all.join("\n")
        });
    };
    let is_named = |due: &StoredSchedule| matches!(&due.schedule, Schedule::File { name, .. } if name == which);
    let due = match (
        files.into_iter().find(is_named),
        which.trim_start_matches('#').parse(),
    ) {
        (Some(_), _) if call.get("cancel").is_some() => {
            return Err("That one is a file. Set `enabled: false` in it, and use /reload.".into());
        }
        (Some(due), _) => due,
        (None, Ok(id)) => schedule::own(&engine.store, &call.person, &call.place, id)
            .await
            .map_err(|refusal| refusal.to_string())?,
        (None, Err(_)) => return Err("Give a number or a name from /schedules.".into()),
    };
    if call.get("cancel").is_some() {
        engine
            .store
            .write(move |db| db.reschedule(due.id, None))
            .await?;
        return Ok("Cancelled.".to_owned());
    }
    scheduler::run_now(engine, &due).await??;
    Ok("Running it now.".to_owned())
}

pub async fn reload(engine: &Arc<Engine>) -> Rendered {
    let registry = engine.reload().await.map_err(|problems| {
        format!(
            "The old settings stay, because of this:\n{}",
            fenced("", &problems.to_string())
        )
    })?;
    let warnings: Vec<_> = registry.warnings.iter().map(ToString::to_string).collect();
    Ok(if warnings.is_empty() {
        "Reloaded.".to_owned()
    } else {
        format!(
            "Reloaded, with warnings:\n{}",
            fenced("", &warnings.join("\n"))
        )
    })
}

fn mention(who: Admitted) -> String {
    match who {
        Admitted::User(user) => format!("<@{user}>"),
        Admitted::Role(role) => format!("<@&{role}>"),
    }
}

fn in_settings(engine: &Engine) -> Vec<Admitted> {
    let allow = &engine.config().gateway;
    allow
        .users
        .iter()
        .copied()
        .map(Admitted::User)
        .chain(allow.roles.iter().copied().map(Admitted::Role))
        .collect()
}

pub async fn change_access(engine: &Engine, call: &Invocation, admit: bool) -> Rendered {
    let id = |name| {
        call.get(name)
            .map(|text| {
                text.trim_matches(['<', '@', '&', '!', '>'])
                    .parse()
                    .map_err(|_| format!("`{name}` must be a Discord id."))
            })
            .transpose()
    };
    let (user, role) = (
        id("user")?.map(|id| Admitted::User(UserId(id))),
        id("role")?.map(|id| Admitted::Role(RoleId(id))),
    );
    let mut lines = Vec::new();
    for who in user.into_iter().chain(role) {
        engine
            .store
            .write_durably(move |db| if admit { db.admit(who) } else { db.revoke(who) })
            .await?;
        lines.push(match mention(who) {
            name if admit => format!("{name} is now a member."),
            name if in_settings(engine).contains(&who) => {
                format!("{name} has no lasting approvals now, but stays a member until removed from `gateway.allow`.")
            }
            name => format!("{name} has no access or lasting approvals of their own now."),
        });
    }
    if lines.is_empty() {
        Err("Give a `user` or a `role`.".into())
    } else {
        Ok(lines.join("\n"))
    }
}

pub async fn list_access(engine: &Engine) -> Rendered {
    let (config, (added, grants)) = (
        engine.config(),
        engine
            .store
            .read(|db| Ok((db.admitted()?, db.grants()?)))
            .await?,
    );
    let places = config
        .gateway
        .channels
        .iter()
        .map(|id| format!("everyone in <#{id}>"))
        .chain(
            config
                .gateway
                .guilds
                .iter()
                .map(|id| format!("everyone in server {id}")),
        );
    let sections: [(&str, Vec<String>); 4] = [
        (
            "Owners",
            engine
                .owners()
                .into_iter()
                .map(|user| mention(Admitted::User(user)))
                .collect(),
        ),
        (
            "Members in the settings",
            in_settings(engine)
                .into_iter()
                .map(mention)
                .chain(places)
                .collect(),
        ),
        (
            "Members added here",
            added.into_iter().map(mention).collect(),
        ),
        (
            "Lasting approvals",
            grants
                .into_iter()
                .map(|(user, tool)| format!("<@{}> `{tool}`", u64::from(user)))
                .collect(),
        ),
    ];
    Ok(sections
        .map(|(title, names)| {
            format!(
                "{title}: {}",
                if names.is_empty() {
                    "none".to_owned()
                } else {
                    names.join(", ")
                }
            )
        })
        .join("\n"))
}
