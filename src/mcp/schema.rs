//! Rewrites a tool's JSON Schema into the part of JSON Schema that Ollama keeps.
//!
//! Ollama refuses a whole request over one odd shape, and silently drops `$ref`, `oneOf`, `allOf`,
//! `const` and every constraint. Constraints that a model can use move into the description.

use serde_json::{Map, Value, json};

const MAX_DEPTH: usize = 12;
/// References can multiply a small schema into a huge one.
const MAX_NODES: usize = 2000;
const HINTS: [&str; 5] = ["default", "minimum", "maximum", "format", "pattern"];
const TYPES: [&str; 7] = [
    "string", "integer", "number", "boolean", "array", "object", "null",
];

type Node = Map<String, Value>;

pub fn rewrite(schema: &Value) -> Result<Value, &'static str> {
    if !matches!(schema, Value::Object(_) | Value::Null | Value::Bool(true)) {
        return Err("its schema is not an object");
    }
    let mut rewriter = Rewriter {
        root: schema,
        nodes: 0,
        following: Vec::new(),
    };
    let mut root = rewriter.node(schema, 0);
    if rewriter.nodes > MAX_NODES {
        return Err("its schema is too large");
    }
    let is_object = |kind: &Value| {
        kind == "object"
            || kind
                .as_array()
                .is_some_and(|kinds| kinds.contains(&"object".into()))
    };
    if !root.get("type").is_none_or(is_object) {
        return Err("its arguments are not an object");
    }
    // A choice at the root becomes one object with every branch's fields, none of them required.
    for branch in root
        .shift_remove("anyOf")
        .iter()
        .filter_map(Value::as_array)
        .flatten()
    {
        merge(
            &mut root,
            Node::from_iter([(
                "properties".to_owned(),
                branch
                    .get("properties")
                    .cloned()
                    .unwrap_or_else(|| json!({})),
            )]),
        );
    }
    let mut plain = json!({"type": "object", "properties": root.shift_remove("properties").unwrap_or_else(|| json!({}))});
    if let Some(required) = root.shift_remove("required") {
        plain["required"] = required;
    }
    Ok(plain)
}

struct Rewriter<'a> {
    root: &'a Value,
    nodes: usize,
    following: Vec<&'a str>,
}

impl<'a> Rewriter<'a> {
    fn node(&mut self, schema: &'a Value, depth: usize) -> Node {
        self.nodes += 1;
        if !schema.is_object() || depth > MAX_DEPTH || self.nodes > MAX_NODES {
            return Node::new();
        }
        let mut node = leaf(schema);
        if let Some(properties) = schema["properties"].as_object() {
            let allowed = properties
                .iter()
                .filter(|(_, property)| **property != false);
            node.insert(
                "properties".into(),
                allowed
                    .map(|(name, property)| {
                        (name.clone(), Value::from(self.node(property, depth + 1)))
                    })
                    .collect(),
            );
        }
        if let Some(items) = schema
            .get("items")
            .map(|items| items.get(0).unwrap_or(items))
        {
            node.insert("items".into(), self.node(items, depth + 1).into());
        }
        if let Some(pointer) = schema["$ref"].as_str() {
            merge(&mut node, self.follow(pointer, depth));
        }
        for part in schema["allOf"].as_array().into_iter().flatten() {
            merge(&mut node, self.node(part, depth + 1));
        }
        let branches = ["anyOf", "oneOf"]
            .into_iter()
            .filter_map(|key| schema[key].as_array())
            .flatten()
            .filter(|branch| **branch != false);
        let mut branches: Vec<Node> = branches
            .map(|branch| self.node(branch, depth + 1))
            .collect();
        match branches.len() {
            0 => {}
            1 => merge(&mut node, branches.remove(0)),
            _ => drop(node.insert("anyOf".into(), branches.into())),
        }
        node
    }

    fn follow(&mut self, pointer: &'a str, depth: usize) -> Node {
        let target = pointer
            .strip_prefix('#')
            .and_then(|path| self.root.pointer(path));
        let Some(target) = target.filter(|_| !self.following.contains(&pointer)) else {
            return Node::new();
        };
        self.following.push(pointer);
        let node = self.node(target, depth + 1);
        self.following.pop();
        node
    }
}

/// The keywords that involve no further schema.
fn leaf(schema: &Value) -> Node {
    let known = |kind: &&Value| kind.as_str().is_some_and(|kind| TYPES.contains(&kind));
    let kind = match &schema["type"] {
        Value::Array(kinds) => Some(kinds.iter().filter(known).cloned().collect::<Value>())
            .filter(|kinds| kinds.get(0).is_some()),
        kind => Some(kind).filter(known).cloned(),
    };
    let choices = match (&schema["enum"], schema.get("const")) {
        (Value::Array(choices), _) if !choices.is_empty() => Some(choices.clone()),
        (_, constant) => constant.map(|only| vec![only.clone()]),
    };
    let hints = HINTS
        .iter()
        .filter(|key| !schema[**key].is_null())
        .map(|key| format!("{key}: {}", schema[*key]));
    // Generators bound every integer at 2^53, and spell formats out as long patterns. Neither helps a model.
    let hints: Vec<_> = hints
        .filter(|hint| hint.len() <= 80 && !hint.ends_with("9007199254740991"))
        .collect();
    let hints = if hints.is_empty() {
        String::new()
    } else {
        format!(" ({})", hints.join(", "))
    };
    let description = format!(
        "{}{hints}",
        schema["description"].as_str().unwrap_or_default()
    )
    .trim()
    .to_owned();
    let mut required: Vec<Value> = schema["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|name| name.is_string())
        .cloned()
        .collect();
    // Draft 3 marks the property itself.
    let marked = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, property)| property["required"] == true);
    required.extend(marked.map(|(name, _)| Value::from(name.as_str())));
    let fields = [
        ("type", kind),
        (
            "description",
            (!description.is_empty()).then(|| description.into()),
        ),
        ("enum", choices.map(Value::from)),
        ("required", (!required.is_empty()).then(|| required.into())),
    ];
    fields
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value?)))
        .collect()
}

fn merge(node: &mut Node, other: Node) {
    for (key, value) in other {
        match (node.get_mut(&key), value) {
            (Some(Value::Object(own)), Value::Object(more)) if key == "properties" => {
                merge_new(own, more)
            }
            (Some(Value::Array(own)), Value::Array(more)) if key == "required" => {
                let new: Vec<_> = more
                    .into_iter()
                    .filter(|name| !own.contains(name))
                    .collect();
                own.extend(new);
            }
            (Some(_), _) => {}
            (None, value) => drop(node.insert(key, value)),
        }
    }
}

/// A field that two parts define differently may take either form.
fn merge_new(own: &mut Node, more: Node) {
    for (name, property) in more {
        match own.get_mut(&name) {
            Some(known) if *known != property => {
                *known = json!({"anyOf": [known.take(), property]})
            }
            Some(_) => {}
            None => drop(own.insert(name, property)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn property(schema: &Value) -> Value {
        let defs =
            json!({"Place": {"type": "object", "properties": {"next": {"$ref": "#/$defs/Place"}}}});
        rewrite(&json!({"properties": {"p": schema}, "$defs": defs})).unwrap()["properties"]["p"]
            .take()
    }

    #[test]
    fn what_ollama_refuses_or_drops_is_mended() {
        for (given, wanted) in [
            (json!(true), json!({})),
            (
                json!({"required": true, "enum": "a", "description": 5, "properties": []}),
                json!({}),
            ),
            (
                json!({"oneOf": [{"const": 1}, true, false]}),
                json!({"anyOf": [{"enum": [1]}, {}]}),
            ),
            (
                json!({"$ref": "#/$defs/Place"}),
                json!({"type": "object", "properties": {"next": {}}}),
            ),
            (
                json!({"allOf": [{"type": "integer"}], "minimum": 1}),
                json!({"type": "integer", "description": "(minimum: 1)"}),
            ),
            (
                json!({"type": ["array", "null"], "items": true}),
                json!({"type": ["array", "null"], "items": {}}),
            ),
        ] {
            assert_eq!(property(&given), wanted, "{given}");
        }
    }

    #[test]
    fn the_root_becomes_one_object() {
        let given = json!({"type": ["object", "null"], "anyOf": [{"properties": {"a": {}}, "required": ["a"]}, {"properties": {"b": {}}}]});
        assert_eq!(
            rewrite(&given),
            Ok(json!({"type": "object", "properties": {"a": {}, "b": {}}}))
        );
        assert!(
            rewrite(&json!({"type": "string"})).is_err() && rewrite(&json!("nonsense")).is_err()
        );
    }
}
