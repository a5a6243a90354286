// The adapter's tests, by topic. They share one process, so the protocol's schema is built once.

import "./adapter/protocol";
import "./adapter/lifecycle";
import "./adapter/breakpoints";
import "./adapter/stepping";
import "./adapter/values";
import "./adapter/following";
import "./adapter/machine";
import "./adapter/sources";
import "./adapter/edits";
import "./adapter/streams";
import "./adapter/fuzz";
