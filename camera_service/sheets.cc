#include <absl/strings/str_format.h>
#include <hpdf.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <memory>

#include "camera_service/commands.h"
#include "core/new_file.h"

namespace punctuate::camera {
namespace {

// Lengths on a sheet are metres, from its bottom left.
constexpr double kPointsPerMetre = 72 / 0.0254;
constexpr double kSideMargin = 0.008;
constexpr double kCaptionHeight = 0.022;
constexpr double kRulerLength = 0.1;
// White around a marker, as a share of its side.
constexpr double kQuietShare = 0.13;

class Sheets {
 public:
  explicit Sheets(cv::Size2d paper) : paper_(paper) {
    HPDF_SetCompressionMode(document_.get(), HPDF_COMP_ALL);
  }

  // Starts a sheet with `picture` in the middle, inside a cutting line `margin` away.
  absl::Status Add(const cv::Mat& picture, cv::Size2d size, double margin,
                   const std::string& caption) {
    const cv::Size2d cut = size + cv::Size2d(2 * margin, 2 * margin);
    if (cut.width + 2 * kSideMargin > paper_.width ||
        cut.height + 2 * kCaptionHeight > paper_.height) {
      return BadInput(absl::StrFormat("%s: needs %.0f by %.0f mm; choose a larger --paper", caption,
                                      cut.width * 1000, cut.height * 1000));
    }
    page_ = HPDF_AddPage(document_.get());
    HPDF_Page_SetWidth(page_, paper_.width * kPointsPerMetre);
    HPDF_Page_SetHeight(page_, paper_.height * kPointsPerMetre);
    const cv::Rect2d outline(cv::Point2d(paper_ - cut) / 2, cut);
    FillBlack(picture, {cv::Point2d(paper_ - size) / 2, size});
    top_left_ = {outline.x, outline.br().y};
    Write(caption, top_left_ + cv::Point2d(0, 0.005));
    AddRectangle({outline.x, outline.y - 0.007, kRulerLength, 0.002});
    HPDF_Page_Fill(page_);
    Write("Print at 100%: this bar must be 100 mm long.", {outline.x, outline.y - 0.012});
    HPDF_Page_SetGrayStroke(page_, 0.8);
    HPDF_Page_SetLineWidth(page_, 0.3);
    AddRectangle(outline);
    HPDF_Page_Stroke(page_);
    return absl::OkStatus();
  }

  // Faintly, just inside the last sheet's cutting line, where it outlasts the scissors.
  void Label(const std::string& text) {
    HPDF_Page_SetGrayFill(page_, 0.6);
    Write(text, top_left_ + cv::Point2d(0.002, -0.003));
  }

  absl::Status Save(const std::string& path) {
    HPDF_SetViewerPreference(document_.get(), HPDF_PRINT_SCALING_NONE);
    if (HPDF_SaveToStream(document_.get()) != HPDF_OK) {
      return absl::InternalError(absl::StrCat("libharu error ", HPDF_GetError(document_.get())));
    }
    HPDF_UINT32 size = HPDF_GetStreamSize(document_.get());
    std::string bytes(size, '\0');
    HPDF_ReadFromStream(document_.get(), reinterpret_cast<HPDF_BYTE*>(bytes.data()), &size);
    return WriteNewFile(path, bytes);
  }

 private:
  void AddRectangle(const cv::Rect2d& area) {
    HPDF_Page_Rectangle(page_, area.x * kPointsPerMetre, area.y * kPointsPerMetre,
                        area.width * kPointsPerMetre, area.height * kPointsPerMetre);
  }

  // As one path of runs, which no viewer smooths and no printer shows seams in.
  void FillBlack(const cv::Mat& picture, const cv::Rect2d& area) {
    const double pixel = area.width / picture.cols;
    for (int row = 0; row < picture.rows; ++row) {
      const uint8_t* first = picture.ptr(row);
      const uint8_t* last = first + picture.cols;
      for (const uint8_t* run = std::find(first, last, 0); run != last;) {
        const uint8_t* end = std::find(run, last, 255);
        AddRectangle({area.x + (run - first) * pixel, area.br().y - (row + 1) * pixel,
                      (end - run) * pixel, pixel});
        run = std::find(end, last, 0);
      }
    }
    HPDF_Page_Fill(page_);
  }

  void Write(const std::string& text, cv::Point2d at) {
    HPDF_Page_BeginText(page_);
    HPDF_Page_SetFontAndSize(page_, HPDF_GetFont(document_.get(), "Helvetica", nullptr), 9);
    HPDF_Page_TextOut(page_, at.x * kPointsPerMetre, at.y * kPointsPerMetre, text.c_str());
    HPDF_Page_EndText(page_);
  }

  const cv::Size2d paper_;
  const std::unique_ptr<std::remove_pointer_t<HPDF_Doc>, void (*)(HPDF_Doc)> document_{
      HPDF_New(nullptr, nullptr), HPDF_Free};
  HPDF_Page page_ = nullptr;
  cv::Point2d top_left_;
};

}  // namespace

absl::Status WriteSheets(const v1::CameraConfig& config, const std::string& paper,
                         const std::string& path) {
  const std::map<std::string, cv::Size2d> papers = {{"a4", {0.210, 0.297}},
                                                    {"letter", {0.2159, 0.2794}},
                                                    {"a3", {0.297, 0.420}},
                                                    {"a2", {0.420, 0.594}}};
  if (!papers.contains(paper)) return BadInput("--paper ", paper, ": must be a4, letter, a3 or a2");
  Sheets sheets(papers.at(paper));
  ASSIGN_OR_RETURN(const Dictionary dictionary, Dictionary::Named(config.dictionary()));
  for (const Role& role : RolesOf(config)) {
    if (!role.present) continue;
    const std::string caption = absl::StrFormat("%s: id %d of %s, %g mm", role.name, role.id,
                                                config.dictionary(), role.side * 1000);
    RETURN_IF_ERROR(sheets.Add(dictionary.Cells(role.id), {role.side, role.side},
                               kQuietShare * role.side, caption));
    sheets.Label(role.section == "robot" ? "front of the robot" : role.name);
  }
  const v1::CalibrationBoard& options = config.board();
  ASSIGN_OR_RETURN(const Board board, Board::Make(options));
  const std::string caption =
      absl::StrFormat("calibration board: %d by %d squares of %g mm, %s", options.columns(),
                      options.rows(), options.square() * 1000, options.dictionary());
  RETURN_IF_ERROR(sheets.Add(board.Draw(100),
                             cv::Size2d(options.columns(), options.rows()) * options.square(),
                             0.004, caption));
  RETURN_IF_ERROR(sheets.Save(path));
  std::cout << "Wrote six markers and the calibration board to " << path << ". Print at 100%.\n";
  return absl::OkStatus();
}

}  // namespace punctuate::camera
