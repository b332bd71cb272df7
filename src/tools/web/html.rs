//! A web page as Markdown, without its menus and scripts.

use std::collections::HashMap;

use dom_smoothie::Readability;
use htmd::HtmlToMarkdown;
use url::Url;

/// The converters recurse, and a stack overflow would end the whole process.
const MAX_DEPTH: usize = 200;
/// The time that parsing takes grows with the square of the nesting.
const MAX_UNCLOSED_TAGS: usize = 5000;
const LEFT_OUT: [&str; 9] = [
    "script", "style", "noscript", "svg", "img", "iframe", "nav", "head", "template",
];
const NEED_NO_END_TAG: [&str; 16] = [
    "p", "li", "td", "tr", "th", "dd", "dt", "br", "hr", "img", "input", "meta", "link", "option",
    "path", "source",
];

/// None if the page has no text, or is nested too deeply to convert.
pub fn to_markdown(html: &str, url: &Url) -> Option<String> {
    if has_too_many_unclosed_tags(html) {
        return None;
    }
    let mut page = Readability::new(html, Some(url.as_str()), None).ok()?;
    if is_too_deep(&page) {
        return None;
    }
    let converter = HtmlToMarkdown::builder()
        .skip_tags(LEFT_OUT.to_vec())
        .build();
    // On a short page or an index, looking for the article would lose more than it saves.
    if page.is_probably_readable()
        && let Ok(article) = page.parse()
    {
        let body = converter.convert(&*article.content).ok()?;
        return Some(format!("# {}\n\n{body}", article.title));
    }
    let markdown = converter.convert(html).ok()?;
    if markdown.trim().is_empty() {
        return None;
    }
    Some(markdown)
}

fn is_too_deep(page: &Readability) -> bool {
    let elements = page.doc.select("*");
    let mut nodes = elements.nodes().iter();
    nodes.any(|node| node.ancestors_it(Some(MAX_DEPTH)).count() == MAX_DEPTH)
}

/// A quick look that needs no parsing.
fn has_too_many_unclosed_tags(html: &str) -> bool {
    let mut unclosed: HashMap<String, usize> = HashMap::new();
    for tag in html.split('<').skip(1) {
        let name = tag_name(tag);
        if name.is_empty() || NEED_NO_END_TAG.contains(&name.as_str()) {
            continue;
        }
        let count = unclosed.entry(name).or_default();
        if tag.starts_with('/') {
            *count = count.saturating_sub(1);
        } else {
            *count += 1;
        }
        if *count > MAX_UNCLOSED_TAGS {
            return true;
        }
    }
    false
}

/// `tag` is what follows a `<`.
fn tag_name(tag: &str) -> String {
    let letters = tag.trim_start_matches('/').chars();
    let name: String = letters.take_while(char::is_ascii_alphanumeric).collect();
    name.to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_becomes_markdown_unless_it_is_absurdly_deep() {
        let url = "https://example.org/".parse().unwrap();
        let page = "<nav>Menu</nav><script>x()</script><h1>Tides</h1><p>High at <b>noon</b>.";
        assert_eq!(
            to_markdown(page, &url).unwrap(),
            "# Tides\n\nHigh at **noon**."
        );

        let nested = |depth| to_markdown(&format!("{}deep", "<div>".repeat(depth)), &url);
        assert_eq!(nested(MAX_DEPTH - 10).unwrap(), "deep");
        assert_eq!(nested(1000), None);
        assert_eq!(nested(100_000), None);
    }
}
