#include "core/tls.h"

#include <absl/strings/str_join.h>
#include <absl/time/clock.h>
#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <spdlog/spdlog.h>

#include <fstream>
#include <mutex>
#include <sstream>

namespace punctuate {
namespace {

using Bio = std::unique_ptr<BIO, FreeWith<BIO_free_all>>;

constexpr char kRenew[] = "run `punctuate keys LAB --renew` where the lab's keys were made";
// Well above the longest run.
constexpr absl::Duration kExpiryWarning = absl::Hours(30 * 24);
constexpr int kHandshakeSeconds = 2;

absl::Time TimeOf(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return absl::FromTM(parts, absl::UTCTimeZone());
}

std::string DayOf(absl::Time time) { return absl::FormatTime("%F", time, absl::UTCTimeZone()); }

// Empty if it is valid today.
std::string DateFault(absl::string_view name, const X509& certificate) {
  const absl::Time start = TimeOf(X509_get0_notBefore(&certificate));
  const absl::Time end = TimeOf(X509_get0_notAfter(&certificate));
  const absl::Time now = absl::Now();
  if (now > end) return absl::StrCat(name, " expired on ", DayOf(end), "; ", kRenew);
  if (now >= start) return "";
  return absl::StrCat(name, " is not valid until ", DayOf(start), ", and this machine's date is ",
                      DayOf(now), "; set its clock");
}

absl::Status CheckKeys(const std::string& folder, TlsKeys& keys) {
  const Certificate authority = ParseCertificate(keys.authority);
  const Certificate certificate = ParseCertificate(keys.certificate);
  const PrivateKey key = ParsePrivateKey(keys.key);
  if (!authority) return BadInput("ca.pem is not a certificate");
  if (!certificate) return BadInput("cert.pem is not a certificate");
  if (!keys.watchers_authority.empty() && !ParseCertificate(keys.watchers_authority)) {
    return BadInput("watchers.pem is not a certificate");
  }
  if (!key || X509_check_private_key(certificate.get(), key.get()) != 1) {
    return BadInput("key.pem is not the key of cert.pem");
  }
  for (const auto& [name, checked] :
       {std::pair{"cert.pem", &certificate}, {"ca.pem", &authority}}) {
    if (const std::string fault = DateFault(name, **checked); !fault.empty())
      return BadInput(fault);
    const absl::Time end = TimeOf(X509_get0_notAfter(checked->get()));
    if (end - absl::Now() > kExpiryWarning) continue;
    static std::once_flag once;
    std::call_once(once, [&, file = name] {
      spdlog::warn("{}/{} expires on {}; {}", folder, file, DayOf(end), kRenew);
    });
  }
  keys.is_watcher = CommonName(*certificate).starts_with(kWatcherPrefix);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> ReadPem(const std::string& path) {
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf())) return BadInput("cannot read ", path);
  return text.str();
}

Certificate ParseCertificate(const std::string& pem) {
  const Bio text(BIO_new_mem_buf(pem.data(), pem.size()));
  return Certificate(PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr));
}

PrivateKey ParsePrivateKey(const std::string& pem) {
  const Bio text(BIO_new_mem_buf(pem.data(), pem.size()));
  // With an empty password, an encrypted key fails rather than prompts.
  char password[] = "";
  return PrivateKey(PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr, password));
}

std::string CommonName(const X509& certificate) {
  char name[ub_common_name + 1] = "";
  X509_NAME_get_text_by_NID(X509_get_subject_name(&certificate), NID_commonName, name, sizeof name);
  return name;
}

std::vector<std::string> HostsOf(const X509& certificate) {
  const std::unique_ptr<GENERAL_NAMES, FreeWith<GENERAL_NAMES_free>> names(
      static_cast<GENERAL_NAMES*>(
          X509_get_ext_d2i(&certificate, NID_subject_alt_name, nullptr, nullptr)));
  std::vector<std::string> hosts;
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const GENERAL_NAME& name = *sk_GENERAL_NAME_value(names.get(), i);
    if (name.type != GEN_DNS && name.type != GEN_IPADD) continue;
    const auto* bytes = reinterpret_cast<const char*>(ASN1_STRING_get0_data(name.d.ia5));
    const int size = ASN1_STRING_length(name.d.ia5);
    char address[INET6_ADDRSTRLEN];
    if (name.type == GEN_DNS) {
      hosts.emplace_back(bytes, size);
    } else if (size == 4 || size == 16) {
      hosts.emplace_back(inet_ntop(size == 4 ? AF_INET : AF_INET6, bytes, address, sizeof address));
    }
  }
  return hosts;
}

absl::StatusOr<TlsKeys> ReadTlsKeys(const std::string& folder) {
  TlsKeys keys;
  for (const auto& [name, text] : {std::pair{"ca.pem", &keys.authority},
                                   {"cert.pem", &keys.certificate},
                                   {"key.pem", &keys.key}}) {
    *text = ReadPem(folder + "/" + name).value_or("");
    if (text->empty()) {
      return BadInput("--tls ", folder, ": cannot read ", name,
                      "; `punctuate keys` makes such a folder");
    }
  }
  keys.watchers_authority = ReadPem(folder + "/watchers.pem").value_or("");
  RETURN_IF_ERROR(WithContext("--tls " + folder, CheckKeys(folder, keys)));
  return keys;
}

std::string DiagnoseTls(const std::string& folder, const std::string& host, int port) {
  // Ours may have expired since the start.
  const absl::StatusOr<TlsKeys> keys = ReadTlsKeys(folder);
  if (!keys.ok()) return std::string(keys.status().message());

  const std::unique_ptr<SSL_CTX, FreeWith<SSL_CTX_free>> context(SSL_CTX_new(TLS_client_method()));
  SSL_CTX_load_verify_file(context.get(), (folder + "/ca.pem").c_str());
  const Bio link(BIO_new_ssl_connect(context.get()));
  SSL* ssl = nullptr;
  BIO_get_ssl(link.get(), &ssl);
  BIO_set_conn_hostname(link.get(), absl::StrCat(host, ":", port).c_str());
  const std::string bare_host = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  // It takes an IP address too.
  SSL_set1_host(ssl, bare_host.c_str());
  BIO_do_connect_retry(link.get(), kHandshakeSeconds, /*nap_milliseconds=*/20);
  ERR_clear_error();
  const auto* chain = SSL_get_peer_cert_chain(ssl);
  if (sk_X509_num(chain) < 1) return "";

  const X509& theirs = *sk_X509_value(chain, 0);
  switch (SSL_get_verify_result(ssl)) {
    case X509_V_OK:
      return keys->is_watcher ? "it does not admit a watcher's certificate" : "";
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      // OpenSSL keeps only the last fault, and another lab's certificate can have these too.
      if (X509_check_issued(ParseCertificate(keys->authority).get(), sk_X509_value(chain, 0)) ==
          0) {
        if (std::string fault = DateFault("its certificate", theirs); !fault.empty()) return fault;
        const std::vector<std::string> hosts = HostsOf(theirs);
        return absl::StrCat("its certificate is for ", absl::StrJoin(hosts, ", "), ", and not for ",
                            bare_host, "; use one of those, or ", kRenew, ", adding --machine ",
                            CommonName(theirs), ",", bare_host, " (or --host ", bare_host,
                            " if it is that machine)");
      }
      [[fallthrough]];
    default:
      return absl::StrCat("its certificate is from another lab than ", folder, "/ca.pem");
  }
}

}  // namespace punctuate
