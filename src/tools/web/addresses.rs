//! Keeps a model's requests away from this machine and its network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use url::{Host, Url};

use super::WebError;

/// The addresses of a URL's host that are public, or that the owner has listed.
pub async fn permitted(url: &Url, allowed_hosts: &[String]) -> Result<Vec<SocketAddr>, WebError> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err(WebError::NotHttp);
    }
    let host = url.host().ok_or(WebError::NotHttp)?;
    let port = url.port_or_known_default().ok_or(WebError::NotHttp)?;

    let mut addresses = look_up(&host, port).await?;
    let host = host.to_string();
    if !allowed_hosts.contains(&host) {
        addresses
            .retain(|address| is_public(address.ip()) || is_listed(address.ip(), allowed_hosts));
    }
    if addresses.is_empty() {
        return Err(WebError::PrivateHost(host));
    }
    Ok(addresses)
}

async fn look_up(host: &Host<&str>, port: u16) -> Result<Vec<SocketAddr>, WebError> {
    match *host {
        Host::Domain(name) => match tokio::net::lookup_host((name, port)).await {
            Ok(addresses) => Ok(addresses.collect()),
            Err(_) => Err(WebError::UnknownHost(name.to_owned())),
        },
        Host::Ipv4(ip) => Ok(vec![(ip, port).into()]),
        Host::Ipv6(ip) => Ok(vec![(ip, port).into()]),
    }
}

fn is_listed(ip: IpAddr, allowed_hosts: &[String]) -> bool {
    let names_it = |entry: &String| entry.trim_matches(['[', ']']).parse() == Ok(ip);
    allowed_hosts.iter().any(names_it)
}

fn is_public(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => is_public_v4(ip),
        IpAddr::V6(ip) => is_public_v6(ip),
    }
}

fn is_public_v4(ip: Ipv4Addr) -> bool {
    let is_reserved = matches!(
        ip.octets(),
        // This network, multicast and above, carrier-grade NAT, protocol assignments, benchmarks.
        [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
    );
    let is_local = ip.is_private() || ip.is_loopback() || ip.is_link_local();
    !(is_reserved || is_local || ip.is_documentation())
}

fn is_public_v6(ip: Ipv6Addr) -> bool {
    match ip.segments() {
        // NAT64 and 6to4 carry an IPv4 address.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4((u32::from(high) << 16 | u32::from(low)).into())
        }
        // Protocol assignments and documentation.
        [0x2001, ..0x200 | 0xdb8, ..] => false,
        // Global unicast.
        [first, ..] => (0x2000..0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_pass() {
        let private = "0.0.0.0 10.1.2.3 127.9.9.9 100.64.0.1 169.254.169.254 172.31.0.1 \
                       192.168.1.1 192.0.0.1 192.0.2.1 198.18.0.1 198.51.100.1 203.0.113.1 \
                       224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 \
                       64:ff9b::a00:1 2002:7f00:1:: 2001::1 2001:db8::1";
        let public = "1.1.1.1 100.128.0.1 172.32.0.1 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::101:101";
        for (list, wanted) in [(private, false), (public, true)] {
            for ip in list.split_whitespace() {
                assert_eq!(is_public(ip.parse().unwrap()), wanted, "{ip}");
            }
        }
    }
}
