//! Decides whether an IP address belongs to the host.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

/// Cloud metadata services outside the link-local ranges: Alibaba, Azure, AWS and Google.
const METADATA_ADDRESSES: [IpAddr; 4] = [
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)),
    IpAddr::V4(Ipv4Addr::new(168, 63, 129, 16)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)),
    IpAddr::V6(Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254)),
];
/// Name prefixes of the bridges whose subnets hold the host's own containers and virtual machines.
const GUEST_BRIDGE_PREFIXES: [&str; 8] =
    ["br-", "cni", "docker", "incusbr", "lxcbr", "lxdbr", "podman", "virbr"];

/// Whether a connection to `address` would reach the host or its link-local services.
pub(super) fn is_host_address(address: IpAddr, host_networks: &[IpNet]) -> bool {
    let is_reserved = match address {
        IpAddr::V4(v4) => v4.octets()[0] == 0 || v4.is_link_local() || v4.is_broadcast(),
        IpAddr::V6(v6) => {
            v6.is_unicast_link_local()
                || get_embedded_ipv4(v6).is_some_and(|v4| is_host_address(v4.into(), host_networks))
        }
    };
    is_reserved
        || address.is_loopback()
        || address.is_multicast()
        || METADATA_ADDRESSES.contains(&address)
        || host_networks.iter().any(|network| network.contains(&address))
}

/// The IPv4 address in an IPv4-mapped, IPv4-compatible or NAT64 address.
fn get_embedded_ipv4(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => Some(Ipv4Addr::from_bits(address.to_bits() as u32)),
        _ => address.to_ipv4(),
    }
}

/// The host's current interface addresses, with the subnets of its guests.
pub(super) fn list_host_networks() -> io::Result<Vec<IpNet>> {
    let interfaces = if_addrs::get_if_addrs()?.into_iter();
    let networks = interfaces.map(|interface| {
        let prefix_length = match &interface.addr {
            if_addrs::IfAddr::V4(v4) => v4.prefixlen,
            if_addrs::IfAddr::V6(v6) => v6.prefixlen,
        };
        to_host_network(&interface.name, interface.ip(), prefix_length)
    });
    Ok(networks.collect())
}

fn to_host_network(interface_name: &str, address: IpAddr, prefix_length: u8) -> IpNet {
    // Linux treats the whole subnet of an address on `lo` as local.
    let covers_subnet = interface_name == "lo"
        || GUEST_BRIDGE_PREFIXES.iter().any(|prefix| interface_name.starts_with(prefix));
    let subnet = IpNet::new(address, prefix_length).ok().filter(|_| covers_subnet);
    subnet.unwrap_or_else(|| address.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_classified() {
        let interfaces = [
            ("eth0", "192.168.1.5", 24),
            ("eth0", "2001:db8::5", 64),
            ("docker0", "172.17.0.1", 16),
        ];
        let networks = interfaces
            .map(|(name, address, length)| to_host_network(name, address.parse().unwrap(), length));
        let host = "127.0.0.1 127.255.0.3 0.0.0.0 0.1.2.3 :: ::1 ::ffff:127.0.0.1 ::ffff:0.0.0.0 \
                    ::127.0.0.1 64:ff9b::127.0.0.1 169.254.0.1 ::ffff:169.254.0.1 fe80::1 febf::1 \
                    224.0.0.1 ff02::1 255.255.255.255 100.100.100.200 fd00:ec2::254 192.168.1.5 \
                    ::ffff:192.168.1.5 2001:db8::5 172.17.0.1 172.17.3.4";
        let remote = "198.51.100.7 ::ffff:198.51.100.7 64:ff9b::198.51.100.7 192.168.1.6 10.0.0.1 \
                      2001:db8::6 172.18.0.1 128.0.0.1";
        for (addresses, expected) in [(host, true), (remote, false)] {
            for address in addresses.split(' ') {
                let actual = is_host_address(address.parse().unwrap(), &networks);
                assert_eq!(actual, expected, "{address}");
            }
        }
    }

    #[test]
    fn host_networks_include_the_loopback_interface() {
        assert!(list_host_networks().unwrap().contains(&"127.0.0.1/8".parse().unwrap()));
    }
}
