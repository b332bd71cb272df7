//! A web page as Markdown, without its menus and scripts.

use std::collections::HashMap;

use dom_smoothie::Readability;
use htmd::HtmlToMarkdown;
use url::Url;

/// The converters recurse, and a stack overflow would end the whole process.
const MAX_DEPTH: usize = 200;
const LEFT_OUT: [&str; 9] = [
    "script", "style", "noscript", "svg", "img", "iframe", "nav", "head", "template",
];

pub fn to_markdown(html: &str, url: &Url) -> Option<String> {
    if looks_bottomless(html) {
        return None;
    }
    let mut page = Readability::new(html, Some(url.as_str()), None).ok()?;
    if page
        .doc
        .select("*")
        .nodes()
        .iter()
        .any(|node| node.ancestors_it(Some(MAX_DEPTH)).count() == MAX_DEPTH)
    {
        return None;
    }
    // On a short page or an index, looking for the article would lose more than it saves.
    let article = page
        .is_probably_readable()
        .then(|| page.parse().ok())
        .flatten();
    let converter = HtmlToMarkdown::builder()
        .skip_tags(LEFT_OUT.to_vec())
        .build();
    let markdown = match article {
        Some(article) => format!(
            "# {}\n\n{}",
            article.title,
            converter.convert(&*article.content).ok()?
        ),
        None => converter.convert(html).ok()?,
    };
    (!markdown.trim().is_empty()).then_some(markdown)
}

/// A quick look before parsing, whose time grows with the square of the nesting.
fn looks_bottomless(html: &str) -> bool {
    const NEED_NO_END: [&str; 16] = [
        "p", "li", "td", "tr", "th", "dd", "dt", "br", "hr", "img", "input", "meta", "link",
        "option", "path", "source",
    ];
    let mut open: HashMap<String, usize> = HashMap::new();
    html.split('<').skip(1).any(|tag| {
        let name = tag
            .trim_start_matches('/')
            .split(|c: char| !c.is_ascii_alphanumeric())
            .next()
            .unwrap_or_default()
            .to_lowercase();
        if name.is_empty() || NEED_NO_END.contains(&name.as_str()) {
            return false;
        }
        let count = open.entry(name).or_default();
        *count = if tag.starts_with('/') {
            count.saturating_sub(1)
        } else {
            *count + 1
        };
        *count > 5000
    })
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
        assert_eq!(
            to_markdown(&format!("{}deep", "<div>".repeat(MAX_DEPTH - 10)), &url).unwrap(),
            "deep"
        );
        assert!(
            [1000, 100_000].iter().all(|depth| to_markdown(
                &format!("{}deep", "<div>".repeat(*depth)),
                &url
            )
            .is_none())
        );
    }
}
