//! What a tool tells guided mode of itself: the sort of work that it is for, and the simple forms in
//! which a small model can call it.

use serde_json::{Map, Value, json};

use crate::domain::{message::ToolSpec, tool_names};

/// A sort of thing that built-in tools do. In routing, each is one choice.
#[derive(PartialEq, Eq)]
pub struct Purpose {
    pub name: &'static str,
    pub description: &'static str,
    /// Messages that it should get.
    pub examples: &'static [&'static str],
}

pub const REMINDING: Purpose = Purpose {
    name: "reminder",
    description: "Sets, lists and cancels reminders, and schedules work for later.",
    examples: &["Ping me on Friday at 8 about the rent."],
};
pub const REMEMBERING: Purpose = Purpose {
    name: "remember",
    description: "Saves or forgets a lasting note, when asked to.",
    examples: &[
        "Keep in mind that my sister is called Ida.",
        "Don't forget that the spare key is next door.",
    ],
};
pub const OLD_CHATS: Purpose = Purpose {
    name: "old_chats",
    description: "Only for what people said here on earlier days, or to each other.",
    examples: &["What did we decide about the fence last month?"],
};
pub const SENDING: Purpose = Purpose {
    name: "send_file",
    description: "Uploads an existing file to the chat.",
    examples: &[],
};
/// The built-in subagent goes by this too. Under its own name it draws whatever nobody else takes.
pub const FILES: Purpose = Purpose {
    name: "files_and_shell",
    description: "Only for creating, changing or listing files, or running a shell command.",
    examples: &["Which files are in the reports folder?"],
};
pub const DOCUMENTS: Purpose = Purpose {
    name: "documents",
    description: "Looks up a fact in the owner's own papers, such as manuals, contracts and bills.",
    examples: &["When does the warranty on our freezer end?"],
};
pub const WEB_SEARCH: Purpose = Purpose {
    name: "web_search",
    description: "Looks up news and anything current on the web.",
    examples: &[
        "Who won the cycling race yesterday?",
        "Are there roadworks on the ring road?",
    ],
};
pub const WEB_PAGE: Purpose = Purpose {
    name: "open_web_page",
    description: "Opens a web address that the message gives, if it is not attached.",
    examples: &[],
};
pub const FINDING_HELP: Purpose = Purpose {
    name: "list_helpers",
    description: "Only for a question about which helpers or skills there are.",
    examples: &[],
};

/// In the order in which a model is shown them.
pub const PURPOSES: [&Purpose; 9] = [
    &REMINDING,
    &REMEMBERING,
    &OLD_CHATS,
    &SENDING,
    &FILES,
    &DOCUMENTS,
    &WEB_SEARCH,
    &WEB_PAGE,
    &FINDING_HELP,
];

/// One way to call a tool. A tool with several actions has a form for each.
#[derive(Clone, Debug)]
pub struct CallForm {
    /// What the model is shown.
    pub shown: ToolSpec,
    /// The tool's real name.
    pub tool: String,
    /// The arguments that code fills in.
    pub fixed: Map<String, Value>,
}

impl CallForm {
    /// The whole of a tool, under this name.
    pub fn of(spec: &ToolSpec, name: &str) -> Self {
        Self {
            shown: ToolSpec {
                name: name.to_owned(),
                ..spec.clone()
            },
            tool: spec.name.clone(),
            fixed: Map::new(),
        }
    }

    /// Another form of the same tool.
    pub fn called(&self, name: &str, description: &str) -> Self {
        let mut form = self.clone();
        name.clone_into(&mut form.shown.name);
        description.clone_into(&mut form.shown.description);
        form
    }

    /// Leaves the model only these arguments, and requires them all.
    pub fn asking_for(mut self, names: &[&str]) -> Self {
        let all = &self.shown.parameters["properties"];
        let asked: Value = names
            .iter()
            .map(|name| (*name, all[name].clone()))
            .collect();
        self.shown.parameters = json!({"type": "object", "properties": asked, "required": names});
        self
    }

    pub fn fixing(mut self, name: &str, value: &str) -> Self {
        self.fixed.insert(name.to_owned(), value.into());
        self
    }

    pub fn reads_files(&self) -> bool {
        [tool_names::READ, tool_names::SEARCH_DOCUMENTS].contains(&&*self.tool)
    }

    /// With its file before it, a small model would search the others at random.
    pub fn only_finds_files(&self) -> bool {
        let finders = [
            tool_names::GLOB,
            tool_names::GREP,
            tool_names::SEARCH_DOCUMENTS,
        ];
        finders.contains(&self.tool.as_str())
    }
}
