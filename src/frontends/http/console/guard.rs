//! Who gets into the console. Being on loopback proves nothing, since any web page can make the
//! owner's browser send requests there.

use std::{net::IpAddr, sync::LazyLock};

use axum::{
    extract::{Path, Request, State},
    http::{
        HeaderMap, HeaderName, HeaderValue, Method,
        header::{self, COOKIE, HOST, ORIGIN, SET_COOKIE},
    },
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use sha2::{Digest, Sha256};
use url::{Host, Url};

use super::{Console, STYLE, refusal::Refusal};
use crate::config::Http;
use crate::engine::SESSION_LASTS;

/// A page loads nothing from elsewhere, runs no script of its own text, and cannot be framed. The
/// hash is for refusals, which have the style inside them.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let style = BASE64_STANDARD.encode(Sha256::digest(STYLE));
    format!(
        "default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{style}'; \
         img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; \
         frame-ancestors 'none'"
    )
});

const PROTECTIONS: [(HeaderName, &str); 5] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
    (
        HeaderName::from_static("cross-origin-resource-policy"),
        "same-origin",
    ),
];

/// Refuses what was sent to another name or by another site, and protects every response.
pub async fn check_source(State(console): State<Console>, asked: Request, next: Next) -> Response {
    let mut response = match source_refusal(asked.headers(), &console.insight.config().http) {
        Some(refusal) => refusal.into_response(),
        None => next.run(asked).await,
    };
    let headers = response.headers_mut();
    for (name, value) in PROTECTIONS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    let policy = HeaderValue::from_static(POLICY.as_str());
    headers.insert(header::CONTENT_SECURITY_POLICY, policy);
    response
}

fn source_refusal(headers: &HeaderMap, settings: &Http) -> Option<Refusal> {
    let Some(own) = own_address(headers).filter(|own| is_own_name(own, settings)) else {
        return Some(Refusal::WrongHost);
    };
    if headers.contains_key(ORIGIN) && !is_own_origin(headers, &own, settings) {
        return Some(Refusal::OtherSite);
    }
    // Browsers send no `Origin` for an image, a script or a frame. A followed link is welcome.
    let is_from_elsewhere = matches!(
        text(headers, "sec-fetch-site"),
        Some("cross-site" | "same-site")
    );
    if is_from_elsewhere && text(headers, "sec-fetch-dest") != Some("document") {
        return Some(Refusal::OtherSite);
    }
    None
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The address that the browser believes it is talking to.
fn own_address(headers: &HeaderMap) -> Option<Url> {
    url_of(text(headers, HOST.as_str())?)
}

fn url_of(host_and_port: &str) -> Option<Url> {
    if host_and_port.contains(['@', '/', '\\', '?', '#']) {
        return None;
    }
    Url::parse(&format!("http://{host_and_port}")).ok()
}

fn ip_of(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(ip) => Some(ip.into()),
        Host::Ipv6(ip) => Some(ip.into()),
        Host::Domain(_) => None,
    }
}

/// Anyone can point a name of theirs at this machine, but not an IP address.
fn is_own_name(address: &Url, settings: &Http) -> bool {
    let Some(listening) = settings.listen.as_deref().and_then(url_of) else {
        return false;
    };
    if address.host() == listening.host() || is_listed(address, settings) {
        return true;
    }
    let listens_everywhere = ip_of(&listening).is_some_and(|ip| ip.is_unspecified());
    match ip_of(address) {
        Some(ip) => ip.is_loopback() || listens_everywhere,
        None => address.host_str() == Some("localhost"),
    }
}

fn is_listed(address: &Url, settings: &Http) -> bool {
    let mut names = settings.hosts.iter();
    names.any(|name| address.host_str() == Some(name))
}

fn is_own_origin(headers: &HeaderMap, own: &Url, settings: &Http) -> bool {
    let Some(Ok(origin)) = text(headers, ORIGIN.as_str()).map(Url::parse) else {
        return false;
    };
    if origin.host() == own.host() && origin.port() == own.port() {
        return true;
    }
    // A proxy may have changed `Host`, and then only the browser can tell.
    is_listed(&origin, settings) && text(headers, "sec-fetch-site") == Some("same-origin")
}

/// No key or token opens a page: only the cookie does.
pub async fn need_session(
    State(console): State<Console>,
    asked: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let token = session_token(asked.headers()).ok_or(Refusal::NoSession)?;
    if !console.passes.may_look(&token).await? {
        return Err(Refusal::NoSession);
    }
    Ok(next.run(asked).await)
}

/// A browser sends `Origin` with every POST, and [`check_source`] has refused a foreign one.
pub async fn need_right_to_act(
    State(console): State<Console>,
    asked: Request,
    next: Next,
) -> Result<Response, Refusal> {
    if !asked.headers().contains_key(ORIGIN) {
        return Err(Refusal::OtherSite);
    }
    let token = session_token(asked.headers()).ok_or(Refusal::NoSession)?;
    if !console.passes.may_act(&token).await? {
        return Err(Refusal::ReadOnly);
    }
    Ok(next.run(asked).await)
}

/// The redirect takes the token out of the address bar.
pub async fn sign_in(
    State(console): State<Console>,
    Path(token): Path<String>,
    method: Method,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    // What only checks the link must not spend it.
    if method == Method::HEAD {
        return Err(Refusal::NoSession);
    }
    let session = console.passes.redeem(&token).await?;
    let session = session.ok_or(Refusal::SpentLink)?;
    let cookie = cookie(&headers, &session, SESSION_LASTS.as_secs());
    Ok(([(SET_COOKIE, cookie)], Redirect::to("/")).into_response())
}

pub async fn sign_out(
    State(console): State<Console>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    if let Some(token) = session_token(&headers) {
        console.passes.end_session(&token).await?;
    }
    let cookie = cookie(&headers, "", 0);
    Ok(([(SET_COOKIE, cookie)], Refusal::SignedOut).into_response())
}

/// Browsers do not keep cookies apart by port, and one machine may have two bots.
fn cookie_name(headers: &HeaderMap) -> String {
    match own_address(headers).and_then(|own| own.port()) {
        Some(port) => format!("llamero_session_{port}"),
        None => "llamero_session".to_owned(),
    }
}

/// `Lax` lets an owner follow a link to a page that another has posted.
fn cookie(headers: &HeaderMap, token: &str, seconds: u64) -> String {
    let name = cookie_name(headers);
    let mut cookie = format!("{name}={token}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax");
    if text(headers, "x-forwarded-proto") == Some("https") {
        cookie.push_str("; Secure");
    }
    cookie
}

/// Other programs on the same host set cookies too, in any encoding.
fn session_token(headers: &HeaderMap) -> Option<String> {
    let start = format!("{}=", cookie_name(headers));
    for line in headers.get_all(COOKIE) {
        for cookie in String::from_utf8_lossy(line.as_bytes()).split(';') {
            if let Some(token) = cookie.trim().strip_prefix(&start) {
                return Some(token.to_owned());
            }
        }
    }
    None
}
