// The folder that --tls names, and what can be wrong with it or with a peer's.
#pragma once

#include <openssl/x509.h>

#include <memory>
#include <string>
#include <vector>

#include "core/status.h"

namespace punctuate {

// A watcher's certificate has a common name that starts with this, as no host name can.
inline constexpr char kWatcherPrefix[] = "watcher ";

// In PEM.
struct TlsKeys {
  std::string authority;
  // Signs watchers' certificates, and may be empty. It is apart from `authority` so that a server
  // which knows nothing of watchers refuses them, and does not obey them.
  std::string watchers_authority;
  std::string certificate;
  std::string key;
  bool is_watcher = false;
};

// Refuses what gRPC would report only as a connection that fails, and warns of a coming expiry.
absl::StatusOr<TlsKeys> ReadTlsKeys(const std::string& folder);

// Why a handshake with a server fails, found by making one. Empty if the server does not answer,
// or if nothing is wrong with its certificate or ours.
std::string DiagnoseTls(const std::string& folder, const std::string& host, int port);

template <auto kFree>
struct FreeWith {
  void operator()(auto* object) const { kFree(object); }
};
using PrivateKey = std::unique_ptr<EVP_PKEY, FreeWith<EVP_PKEY_free>>;
using Certificate = std::unique_ptr<X509, FreeWith<X509_free>>;

absl::StatusOr<std::string> ReadPem(const std::string& path);
// Null if the text is not one.
Certificate ParseCertificate(const std::string& pem);
PrivateKey ParsePrivateKey(const std::string& pem);

std::string CommonName(const X509& certificate);
// The names and IP addresses that it is for.
std::vector<std::string> HostsOf(const X509& certificate);

}  // namespace punctuate
