//! An iCalendar file as components and their properties. Real files break its rules often, so a
//! line that makes no sense costs only itself.

/// Such as an event, or a time zone.
#[derive(Default)]
pub struct Component {
    /// In upper case.
    pub kind: String,
    properties: Vec<Property>,
    pub children: Vec<Component>,
}

/// One line of a component.
pub struct Property {
    name: String,
    parameters: Vec<String>,
    pub value: String,
}

/// The components of all calendars in the text, and whether the text is complete.
pub fn parse(text: &str) -> (Vec<Component>, bool) {
    let unfolded = text.replace("\r\n", "\n").replace('\r', "\n");
    let unfolded = unfolded.replace("\n ", "").replace("\n\t", "");
    let mut open = vec![Component::default()];
    let mut is_complete = false;
    for property in unfolded.lines().filter_map(Property::parse) {
        let kind = property.value.trim().to_uppercase();
        is_complete = property.name == "END" && kind == "VCALENDAR";
        match (property.name.as_str(), open.last_mut()) {
            ("BEGIN" | "END", _) if kind == "VCALENDAR" => close_to(&mut open, 1),
            ("BEGIN", _) => open.push(Component {
                kind,
                ..Component::default()
            }),
            ("END", _) => {
                let depth = open.iter().rposition(|it| it.kind == kind);
                let depth = depth.unwrap_or(open.len());
                close_to(&mut open, depth.max(1));
            }
            (_, Some(innermost)) => innermost.properties.push(property),
            (_, None) => {}
        }
    }
    close_to(&mut open, 1);
    (open.remove(0).children, is_complete)
}

fn close_to(open: &mut Vec<Component>, depth: usize) {
    while open.len() > depth
        && let Some(closed) = open.pop()
        && let Some(parent) = open.last_mut()
    {
        parent.children.push(closed);
    }
}

impl Component {
    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &Property> {
        self.properties.iter().filter(move |it| it.name == name)
    }

    pub fn get(&self, name: &'static str) -> Option<&Property> {
        self.all(name).next()
    }

    /// A property's words on one line. Empty if it is missing.
    pub fn text(&self, name: &'static str) -> String {
        let mut words = String::new();
        let mut letters = self.get(name).map_or("", |it| &it.value).chars();
        while let Some(letter) = letters.next() {
            words.push(match letter {
                '\\' => letters
                    .next()
                    .filter(|it| !"nN".contains(*it))
                    .unwrap_or(' '),
                other => other,
            });
        }
        crate::util::text::one_line(&words)
    }
}

impl Property {
    fn parse(line: &str) -> Option<Self> {
        let mut is_quoted = false;
        let mut start = 0;
        let mut parts = Vec::new();
        for (at, letter) in line.char_indices() {
            is_quoted ^= letter == '"';
            if !is_quoted && (letter == ';' || letter == ':') {
                parts.push(line[start..at].replace('"', ""));
                start = at + 1;
                if letter == ':' {
                    return Some(Self {
                        name: parts.remove(0).trim().to_uppercase(),
                        parameters: parts,
                        value: line[start..].to_owned(),
                    });
                }
            }
        }
        None
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        let mut pairs = self.parameters.iter().filter_map(|it| it.split_once('='));
        Some(pairs.find(|(key, _)| key.eq_ignore_ascii_case(name))?.1)
    }
}
