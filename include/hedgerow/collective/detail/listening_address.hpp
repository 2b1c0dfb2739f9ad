// The IP address that a rank listens on, and whether the other ranks can reach it.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <hedgerow/backend/detail/kernel_files.hpp>
#include <hedgerow/collective/detail/host_name.hpp>
#include <hedgerow/core/messages.hpp>

namespace hedgerow::inline v1::detail {

inline std::string numeric_address(const sockaddr& address) {
  char text[NI_MAXHOST] = {};
  const socklen_t size = address.sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  return getnameinfo(&address, size, text, sizeof text, nullptr, 0, NI_NUMERICHOST) == 0 ? text : "";
}

/// The interface's first IPv4 address, or else its first IPv6 one. Empty if it has none.
inline std::string address_of_interface(std::string_view name) {
  ifaddrs* all = nullptr;
  if (getifaddrs(&all) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(all, freeifaddrs);
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* each = all; each != nullptr; each = each->ifa_next) {
      if (each->ifa_name == name && each->ifa_addr != nullptr && each->ifa_addr->sa_family == family)
        return numeric_address(*each->ifa_addr);
    }
  }
  return {};
}

/// The first address of this name that belongs to this host. Empty if none does.
inline std::string address_of_name(const std::string& name) {
  addrinfo wanted{}, *all = nullptr;
  wanted.ai_socktype = SOCK_STREAM;
  if (getaddrinfo(name.c_str(), nullptr, &wanted, &all) != 0) return {};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(all, freeaddrinfo);
  for (const addrinfo* each = all; each != nullptr; each = each->ai_next) {
    const int probe = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0) continue;
    const bool ours = bind(probe, each->ai_addr, each->ai_addrlen) == 0;
    close(probe);
    if (ours) return numeric_address(*each->ai_addr);
  }
  return {};
}

/// What a rank tells the others before they connect. No field holds a line break.
struct ListeningAddress {
  std::string address;  // in numbers, or empty if there is none
  std::string source;   // where that came from, in words
  std::string host;
  std::string network;  // equal for processes that have the same loopback interface

  /// `interfaces` is the value of GLOO_SOCKET_IFNAME or null. If there is one, its first interface replaces the name.
  static ListeningAddress of_this_process(const std::string& name, const char* interfaces) {
    const std::string host = host_name();
    // Hosts may have the same name, and containers on one host each have their own loopback.
    struct stat network_namespace = {};
    stat("/proc/self/ns/net", &network_namespace);
    const std::string network =
        join(host, " ", first_line(small_file("/proc/sys/kernel/random/boot_id")), " ", network_namespace.st_ino);
    if (interfaces == nullptr || *interfaces == '\0')
      return {address_of_name(name), join("the address '", first_line(name), "'"), host, network};
    const std::string list = first_line(interfaces);
    return {address_of_interface(list.substr(0, list.find(','))), join("GLOO_SOCKET_IFNAME=", list), host, network};
  }

  std::string text() const { return join(address, "\n", source, "\n", host, "\n", network); }

  static ListeningAddress parse(std::string_view text) {
    ListeningAddress result;
    for (std::string* field : {&result.address, &result.source, &result.host, &result.network}) {
      *field = first_line(text);
      text.remove_prefix(min(text.size(), field->size() + 1));
    }
    return result;
  }

  /// A peer that connects to a wildcard address reaches its own host too.
  bool only_for_its_host() const {
    return address.starts_with("127.") || address.starts_with("::ffff:127.") || address == "::1" ||
           address == "0.0.0.0" || address == "::";
  }

  static std::string first_line(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }
};

/// Raises an InputError unless every rank has an address that the others can connect to. They are in rank order.
inline void check_reachable(const std::vector<ListeningAddress>& ranks) {
  constexpr std::string_view remedy =
      "Set GLOO_SOCKET_IFNAME on each host to the network interface that the ranks share, such as eth0, or give each "
      "rank its IP address there";
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const ListeningAddress& its = ranks[rank];
    require(!its.address.empty(), "rank ", rank, " cannot listen by ", its.source, ", which gives no address of its ",
            "host ", its.host, ". ", remedy);
    for (std::size_t peer = 0; peer < ranks.size() && its.only_for_its_host(); ++peer) {
      if (ranks[peer].network == its.network) continue;
      throw InputError(join("rank ", rank, " on ", its.host, " would listen on loopback, since ", its.source, " gives ",
                            its.address, " there, but rank ", peer, " is on another host or in another container (",
                            ranks[peer].host, ") and cannot reach that. ", remedy));
    }
  }
}

}  // namespace hedgerow::inline v1::detail
