//! The addresses that a rule such as `WebFetch(domain:example.com)` is about.

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use url::{Host, Position, Url};

use crate::util::text::wildcard;

/// An address in a rule: `domain:HOST`, or a URL whose scheme and path may be left out.
#[derive(Clone, Debug)]
pub struct UrlPattern {
    written: String,
    scheme: Option<String>,
    host: String,
    port: Option<String>,
    /// With any query. None is the whole site.
    path: Option<String>,
}

impl UrlPattern {
    pub fn parse(written: &str) -> Self {
        let address = written.strip_prefix("domain:").unwrap_or(written).trim();
        let (scheme, rest) = match address.split_once("://") {
            Some((scheme, rest)) => (Some(scheme.to_lowercase()), rest),
            None => (None, address),
        };
        let (authority, path) = match rest.find('/') {
            Some(slash) => (&rest[..slash], Some(decoded(&rest[slash..]))),
            None => (rest, None),
        };
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if !port.contains(']') => (host, Some(port.to_owned())),
            _ => (authority, None),
        };
        let host = match Host::parse(host) {
            Ok(host) => plain_host(&host),
            Err(_) => host.to_lowercase(),
        };
        Self {
            written: written.to_owned(),
            scheme,
            host,
            port,
            path,
        }
    }

    /// Whether there is any web address that it could match.
    pub fn is_possible(&self) -> bool {
        let is_web = |scheme: &String| wildcard(scheme, "http") || wildcard(scheme, "https");
        let is_number = |port: &String| port.chars().all(|c| c.is_ascii_digit() || c == '*');
        let is_host = !self.host.is_empty() && !self.host.contains([' ', ',', '@']);
        let is_whole_address = is_host
            && self.scheme.as_ref().is_none_or(is_web)
            && self.port.as_ref().is_none_or(is_number);
        is_whole_address || self.written.starts_with('*')
    }

    /// For a rule that denies or asks: also by the other scheme, on subdomains, in any case and
    /// below the path.
    pub fn catches(&self, url: &Url) -> bool {
        if wildcard(&self.written, url.as_str()) {
            return true;
        }
        let host = host_of(url);
        let subdomains = format!("*.{}", self.host.trim_start_matches('.'));
        let is_host = wildcard(&self.host, &host) || wildcard(&subdomains, &host);
        is_host && self.has_port_of(url) && self.catches_path(url)
    }

    fn catches_path(&self, url: &Url) -> bool {
        let Some(wanted) = &self.path else {
            return true;
        };
        let wanted = wanted.to_lowercase();
        let below = format!("{}/*", wanted.trim_end_matches('/'));
        let path = without_empty_steps(&decoded(url.path())).to_lowercase();
        let query = decoded(url.query().unwrap_or_default()).to_lowercase();
        let spellings = [format!("{path}/"), format!("{path}?{query}"), path];
        let is_caught = |path: &String| wildcard(&wanted, path) || wildcard(&below, path);
        spellings.iter().any(is_caught)
    }

    /// For a rule that allows: each part as it is written.
    pub fn permits(&self, url: &Url) -> bool {
        let is_scheme = |scheme: &String| wildcard(scheme, url.scheme());
        // A URL without a port means the usual one, and a bare host means any.
        let means_usual_port =
            self.scheme.is_some() && self.port.is_none() && !self.host.ends_with('*');
        let is_other_port = means_usual_port && url.port().is_some();
        self.scheme.as_ref().is_none_or(is_scheme)
            && wildcard(&self.host, &host_of(url))
            && self.has_port_of(url)
            && !is_other_port
            && self.permits_path(url)
    }

    fn permits_path(&self, url: &Url) -> bool {
        let Some(wanted) = &self.path else {
            return true;
        };
        let path = decoded(&url[Position::BeforePath..Position::AfterQuery]);
        // Only an encoded slash leaves `..` in a path, and a server may follow it.
        !path.contains("/../") && wildcard(wanted, &path)
    }

    fn has_port_of(&self, url: &Url) -> bool {
        let port = url.port_or_known_default().unwrap_or_default().to_string();
        let is_port = |wanted: &String| wildcard(wanted, &port);
        self.port.as_ref().is_none_or(is_port)
    }
}

fn host_of(url: &Url) -> String {
    match url.host() {
        Some(host) => plain_host(&host.to_owned()),
        None => String::new(),
    }
}

/// One spelling for each host: no dot at the end, and no IPv4 address dressed as IPv6.
fn plain_host(host: &Host) -> String {
    if let Host::Ipv6(address) = host
        && let Some(address) = address.to_ipv4_mapped()
    {
        return address.to_string();
    }
    host.to_string().trim_end_matches('.').to_owned()
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Most servers take `//admin` for `/admin`.
fn without_empty_steps(path: &str) -> String {
    let mut steps = path.split('/').filter(|step| !step.is_empty());
    format!("/{}", steps.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_that_closes_is_read_widely_and_one_that_opens_plainly() {
        // "both" is caught and permitted, and "caught" only that.
        let table = "\
            domain:shop.example           https://shop.example:8443/a       both
            domain:Shop.Example           http://me@shop.example./a         both
            domain:shop.example           https://www.shop.example/         caught
            domain:shop.example           https://workshop.example/         neither
            domain:shop.example           https://shop.example@a.example/   neither
            domain:*.shop.example         https://a.b.shop.example/         both
            domain:bücher.example         https://BÜCHER.example/           both
            domain:127.0.0.1              http://[::ffff:127.0.0.1]:81/     both
            domain:[::1]                  http://[::1]:81/                  both
            127.0.0.1*                    http://0x7f.1:81/a                both
            shop.example:81               http://shop.example:82/           neither
            https://shop.example          https://shop.example/a            both
            https://shop.example/*        http://shop.example/a             caught
            https://shop.example/*        https://shop.example:8443/a       caught
            https://*.shop.example/*      https://a.example/.shop.example/  caught
            shop.example/admin            https://shop.example/admin#top    both
            shop.example/admin            https://shop.example/%61dmin/x?y  caught
            shop.example/admin/*          https://shop.example//Admin       caught
            shop.example/admin            https://shop.example/administer   neither
            shop.example/a/*              https://shop.example/a/..%2Fb     caught
            shop.example/a?key=*          https://shop.example/a?key=1      both";
        for row in table.lines() {
            let (rule, url, wanted) = row.split_whitespace().collect_tuple().unwrap();
            let pattern = UrlPattern::parse(rule);
            let url = Url::parse(url).unwrap();
            let found = match (pattern.catches(&url), pattern.permits(&url)) {
                (true, true) => "both",
                (true, false) => "caught",
                (false, true) => "permitted",
                (false, false) => "neither",
            };
            assert_eq!(found, wanted, "{row}");
            assert!(pattern.is_possible(), "{rule}");
        }
    }
}
