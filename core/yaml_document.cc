#include "core/yaml_document.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>

#include <sstream>
#include <utility>

namespace punctuate {
namespace {

constexpr int kMaxDepth = 20;
// As read, so that aliases cannot multiply a small file.
constexpr int64_t kMaxExpandedBytes = 4 << 20;

// At a comma between documents, yaml-cpp finds an empty one again and again until memory runs out.
class StrayCommaFinder : public YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;

  void OnDocumentStart(Mark mark) override {
    if (std::exchange(start_, mark.pos) == mark.pos) throw YAML::Exception(mark, "a stray comma");
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

  int start_ = -1;
};

std::vector<YAML::Node> LoadDocuments(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (StrayCommaFinder finder; parser.HandleNextDocument(finder);) {
  }
  return YAML::LoadAll(text);
}

absl::Status TooDeep(const std::string& file_name, const YAML::Mark& mark) {
  return BadInput(Place(file_name, mark), ": nested too deeply; the limit is ", kMaxDepth,
                  " levels");
}

// Takes what a node holds out of `allowance`.
absl::Status CheckSize(const YAML::Node& node, const std::string& file_name, int depth,
                       int64_t& allowance) {
  if (depth > kMaxDepth) return TooDeep(file_name, node.Mark());
  allowance -= 1 + std::ssize(node.Scalar());
  if (allowance < 0) return BadInput(file_name, ": its aliases expand to more than 4 MiB");
  for (const auto& child : node) {
    if (node.IsMap()) RETURN_IF_ERROR(CheckSize(child.first, file_name, depth + 1, allowance));
    RETURN_IF_ERROR(
        CheckSize(node.IsMap() ? child.second : child, file_name, depth + 1, allowance));
  }
  return absl::OkStatus();
}

}  // namespace

std::string Place(const std::string& file_name, const YAML::Mark& mark) {
  return absl::StrCat(file_name, ":", mark.line + 1);
}

absl::StatusOr<YAML::Node> ParseYaml(const std::string& text, const std::string& file_name) {
  std::vector<YAML::Node> documents;
  try {
    // YAML allows a lone CR to end a line, and yaml-cpp would take such a file for one comment.
    documents = LoadDocuments(
        absl::StrContains(text, '\n') ? text : absl::StrReplaceAll(text, {{"\r", "\n"}}));
  } catch (const YAML::DeepRecursion& error) {
    return TooDeep(file_name, error.mark);
  } catch (const YAML::Exception& error) {
    return BadInput(Place(file_name, error.mark), ": not valid YAML: ", error.msg,
                    absl::StrContains(text, '\t') ? "; indent with spaces, not tabs" : "");
  }
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.empty()) return YAML::Node();
  if (documents.size() > 1) {
    return BadInput(Place(file_name, documents[1].Mark()), ": a second YAML document; give one");
  }
  int64_t allowance = kMaxExpandedBytes;
  RETURN_IF_ERROR(CheckSize(documents[0], file_name, 0, allowance));
  return documents[0];
}

}  // namespace punctuate
