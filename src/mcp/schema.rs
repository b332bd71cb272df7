//! Rewrites a tool's JSON Schema into the part of JSON Schema that Ollama keeps.
//!
//! Ollama refuses a whole request over one odd shape, and silently drops `$ref`, `oneOf`, `allOf`,
//! `const` and every constraint. Constraints that a model can use move into the description.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::util::json::items;

const MAX_DEPTH: usize = 12;
/// References can multiply a small schema into a huge one.
const MAX_NODES: usize = 2000;
const HINTS: [&str; 5] = ["default", "minimum", "maximum", "format", "pattern"];
/// Generators spell formats out as long patterns, which do not help a model.
const MAX_HINT_BYTES: usize = 80;
/// Nor does the bound that they put on every integer.
const MAX_SAFE_INTEGER: &str = "9007199254740991";
const TYPES: [&str; 7] = [
    "string", "integer", "number", "boolean", "array", "object", "null",
];

type Node = Map<String, Value>;

/// The error says why the tool cannot be offered.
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
    if !root.get("type").is_none_or(allows_object) {
        return Err("its arguments are not an object");
    }
    // A choice at the root becomes one object with every branch's fields, none of them required.
    let choice = root.shift_remove("anyOf").unwrap_or_default();
    for branch in items(&choice) {
        let properties = branch.get("properties").cloned().unwrap_or(json!({}));
        let fields = Node::from_iter([("properties".to_owned(), properties)]);
        merge(&mut root, fields);
    }
    let properties = root.shift_remove("properties").unwrap_or(json!({}));
    let mut plain = json!({"type": "object", "properties": properties});
    if let Some(required) = root.shift_remove("required") {
        plain["required"] = required;
    }
    Ok(plain)
}

fn allows_object(kind: &Value) -> bool {
    kind == "object" || items(kind).iter().any(|kind| kind == "object")
}

struct Rewriter<'a> {
    root: &'a Value,
    nodes: usize,
    /// The references that led here, by which a circle is known.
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
            let mut rewritten = Node::new();
            for (name, property) in properties {
                if *property != false {
                    rewritten.insert(name.clone(), self.node(property, depth + 1).into());
                }
            }
            node.insert("properties".into(), rewritten.into());
        }
        if let Some(items) = schema.get("items") {
            // A tuple's first item stands for all.
            let item = items.get(0).unwrap_or(items);
            node.insert("items".into(), self.node(item, depth + 1).into());
        }
        if let Some(pointer) = schema["$ref"].as_str() {
            merge(&mut node, self.follow(pointer, depth));
        }
        for part in items(&schema["allOf"]) {
            merge(&mut node, self.node(part, depth + 1));
        }
        let mut branches = Vec::new();
        for keyword in ["anyOf", "oneOf"] {
            for branch in items(&schema[keyword]) {
                if *branch != false {
                    branches.push(self.node(branch, depth + 1));
                }
            }
        }
        if branches.len() > 1 {
            node.insert("anyOf".into(), branches.into());
        } else if let Some(only) = branches.pop() {
            merge(&mut node, only);
        }
        node
    }

    fn follow(&mut self, pointer: &'a str, depth: usize) -> Node {
        let path = pointer.strip_prefix('#');
        let Some(target) = path.and_then(|path| self.root.pointer(path)) else {
            return Node::new();
        };
        if self.following.contains(&pointer) {
            return Node::new();
        }
        self.following.push(pointer);
        let node = self.node(target, depth + 1);
        self.following.pop();
        node
    }
}

/// The keywords that involve no further schema.
fn leaf(schema: &Value) -> Node {
    let mut node = Node::new();
    if let Some(kind) = known_type(&schema["type"]) {
        node.insert("type".into(), kind);
    }
    let description = description(schema);
    if !description.is_empty() {
        node.insert("description".into(), description.into());
    }
    if !items(&schema["enum"]).is_empty() {
        node.insert("enum".into(), schema["enum"].clone());
    } else if let Some(only) = schema.get("const") {
        node.insert("enum".into(), json!([only]));
    }
    let required = required(schema);
    if !required.is_empty() {
        node.insert("required".into(), required.into());
    }
    node
}

fn known_type(kind: &Value) -> Option<Value> {
    let is_known = |kind: &Value| TYPES.iter().any(|known| kind == known);
    if is_known(kind) {
        return Some(kind.clone());
    }
    let mut kinds = items(kind).to_vec();
    kinds.retain(is_known);
    if kinds.is_empty() {
        return None;
    }
    Some(kinds.into())
}

fn description(schema: &Value) -> String {
    let own = schema["description"].as_str().unwrap_or_default();
    let hints = HINTS
        .into_iter()
        .filter(|key| !schema[key].is_null())
        .map(|key| format!("{key}: {}", schema[key]))
        .filter(|hint| hint.len() <= MAX_HINT_BYTES && !hint.ends_with(MAX_SAFE_INTEGER))
        .join(", ");
    if hints.is_empty() {
        return own.trim().to_owned();
    }
    format!("{own} ({hints})").trim().to_owned()
}

fn required(schema: &Value) -> Vec<Value> {
    let mut names = items(&schema["required"]).to_vec();
    names.retain(Value::is_string);
    // Draft 3 marks the property itself.
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        if property["required"] == true {
            names.push(name.as_str().into());
        }
    }
    names
}

fn merge(node: &mut Node, other: Node) {
    for (key, value) in other {
        match (node.get_mut(&key), value) {
            (Some(Value::Object(own)), Value::Object(more)) if key == "properties" => {
                merge_properties(own, more);
            }
            (Some(Value::Array(own)), Value::Array(mut more)) if key == "required" => {
                more.retain(|name| !own.contains(name));
                own.extend(more);
            }
            (Some(_), _) => {}
            (None, value) => {
                node.insert(key, value);
            }
        }
    }
}

/// A field that two parts define differently may take either form.
fn merge_properties(own: &mut Node, more: Node) {
    for (name, property) in more {
        match own.get_mut(&name) {
            Some(known) if *known != property => {
                *known = json!({"anyOf": [known.take(), property]});
            }
            Some(_) => {}
            None => {
                own.insert(name, property);
            }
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
        let branches = json!([
            {"properties": {"a": {}}, "required": ["a"]},
            {"properties": {"b": {}}},
        ]);
        let given = json!({"type": ["object", "null"], "anyOf": branches});
        assert_eq!(
            rewrite(&given),
            Ok(json!({"type": "object", "properties": {"a": {}, "b": {}}}))
        );
        assert!(rewrite(&json!({"type": "string"})).is_err());
        assert!(rewrite(&json!("nonsense")).is_err());
    }
}
