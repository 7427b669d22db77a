//! JSON schemas in the subset that the Responses API's strict mode accepts.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

const KEYWORDS: [&str; 14] = [
    "type",
    "description",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "minItems",
    "maxItems",
    "enum",
    "anyOf",
    "pattern",
    "format",
    "minimum",
    "maximum",
];
const FORMATS: [&str; 9] =
    ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

/// The schema of a role's answer. Doc comments become descriptions, which the model reads.
///
/// # Panics
/// If `T` holds a map, a tuple, a free-form value or itself: strict mode has no words for these.
pub fn strict<T: JsonSchema>(title: &str) -> Value {
    let mut settings = SchemaSettings::default().with_transform(RecursiveTransform(tighten));
    settings.inline_subschemas = true;
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), title.into());
    schema.to_value()
}

fn tighten(schema: &mut Schema) {
    // The `false` of `additionalProperties` counts as a schema too.
    if schema.as_bool() == Some(false) {
        return;
    }
    let schema = schema.ensure_object();
    if let Some(Value::Array(variants)) = schema.remove("oneOf") {
        if variants.iter().all(|variant| variant["type"] == "string") {
            merge_words(schema, &variants);
        } else {
            schema.insert("anyOf".into(), variants.into());
        }
    }
    if let Some(only) = schema.remove("const") {
        schema.insert("enum".into(), json!([only]));
    }
    let is_open = schema.get("additionalProperties").is_some_and(|others| others != false)
        || schema.contains_key("patternProperties");
    let is_typed = schema.contains_key("type") || schema.contains_key("anyOf");
    assert!(
        is_typed && !is_open && !schema.contains_key("prefixItems"),
        "strict mode cannot express {schema:?}; use a struct or a list"
    );
    if schema.contains_key("properties") || schema.get("type").is_some_and(|kind| kind == "object")
    {
        let properties = schema.entry("properties").or_insert(json!({})).as_object();
        let names: Value = properties.into_iter().flat_map(Map::keys).cloned().collect();
        schema.insert("required".into(), names);
        schema.insert("additionalProperties".into(), false.into());
    }
    schema.retain(|keyword, value| match keyword.as_str() {
        "format" => FORMATS.iter().any(|format| value == format),
        other => KEYWORDS.contains(&other),
    });
}

/// Makes one `enum` of documented unit variants, with their meanings in its description.
fn merge_words(schema: &mut Map<String, Value>, variants: &[Value]) {
    let mut words = Vec::new();
    let about = schema.get("description").and_then(Value::as_str);
    let mut lines = Vec::from_iter(about.map(str::to_owned));
    for variant in variants {
        words.extend(variant["enum"].as_array().into_iter().flatten());
        words.extend(variant.get("const"));
        if let (Some(word), Some(meaning)) = (variant.get("const"), variant["description"].as_str())
        {
            lines.push(format!("{word}: {meaning}"));
        }
    }
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), json!(words));
    schema.insert("description".into(), lines.join("\n").into());
}

#[cfg(test)]
mod tests {
    use serde::Serialize;

    use super::*;

    /// A review.
    #[derive(JsonSchema, Serialize)]
    struct Review {
        /// The outcome.
        verdict: Verdict,
        earlier: Option<Verdict>,
        #[serde(default)]
        defects: Vec<Defect>,
    }

    #[derive(JsonSchema, Serialize)]
    #[serde(rename_all = "snake_case")]
    #[expect(dead_code)]
    enum Verdict {
        /// All is well.
        Approve,
        RequestChanges,
    }

    #[derive(JsonSchema, Serialize)]
    struct Defect {
        // Named like a keyword, which must not confuse the filter.
        format: Option<u32>,
    }

    #[test]
    fn a_result_type_becomes_a_closed_inline_schema_with_its_comments() {
        let words = ["request_changes", "approve"];
        let meanings = "\"approve\": All is well.";
        let expected = json!({
            "title": "reviewer",
            "description": "A review.",
            "type": "object",
            "additionalProperties": false,
            "required": ["defects", "earlier", "verdict"],
            "properties": {
                "verdict": {
                    "type": "string",
                    "enum": words,
                    "description": format!("The outcome.\n{meanings}"),
                },
                "earlier": {"anyOf": [
                    {"type": "string", "enum": words, "description": meanings},
                    {"type": "null"},
                ]},
                "defects": {"type": "array", "items": {
                    "type": "object",
                    "additionalProperties": false,
                    "required": ["format"],
                    "properties": {"format": {"type": ["integer", "null"], "minimum": 0}},
                }},
            },
        });
        assert_eq!(strict::<Review>("reviewer"), expected);
    }

    #[test]
    #[should_panic(expected = "strict mode cannot express")]
    fn a_map_is_not_quietly_emptied() {
        strict::<std::collections::BTreeMap<String, String>>("map");
    }
}
