//! What is wrong with the home.

use jiff::Timestamp;

use super::{Condition, Insight, ServerReport, team};

/// All that an owner should mend. Each text names its cause and its fix.
pub struct Problems {
    /// When and why the latest reload failed, if it did.
    pub failed_reload: Option<(Timestamp, String)>,
    pub down_servers: Vec<ServerReport>,
    /// Of the settings in use. Those for which something is left out come first.
    pub warnings: Vec<String>,
}

impl Problems {
    pub fn count(&self) -> usize {
        usize::from(self.failed_reload.is_some()) + self.down_servers.len() + self.warnings.len()
    }
}

impl Insight {
    pub fn problems(&self) -> Problems {
        let registry = self.engine.registry();
        let config = &registry.config;
        let home = format!("{}/", config.home.display());
        let readable = |text: String| config.secrets.mask(&text).replace(&home, "");

        let reload = self.engine.last_reload.read().clone();
        let failed_reload = reload.and_then(|it| Some((it.at, readable(it.failure?.to_string()))));
        let servers = registry.servers().into_iter();
        let down = servers.filter(|server| matches!(server.condition(), Condition::Down));
        let mut warnings: Vec<_> = registry.warnings.iter().collect();
        warnings.sort_by_key(|warning| !warning.skips);
        Problems {
            failed_reload,
            down_servers: down.map(|it| team::server_report(it, config)).collect(),
            warnings: warnings.iter().map(|it| readable(it.to_string())).collect(),
        }
    }
}
