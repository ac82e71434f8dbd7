// The files of web/ and arduino/, which embed.cmake builds into the program.
#pragma once

namespace punctuate::report {

// With its style and scripts inside it, and an empty place for data.
extern const char kPage[];

extern const char kServoPulses[];
extern const char kBoxPushSketch[];
extern const char kCrawlerSketch[];

}  // namespace punctuate::report
