/* steps.c: carries out a page's steps. Clicks and keys are real input, as a person's would be. */
#include "base/plural.h"
#include "browser/private.h"

#include "base/folders.h"
#include "browser/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TALLEST_PICTURE = 16384, /* pixels; the browser draws no more in one go */
    IDLE_CLICKS = 2          /* after this many that change nothing, the button does nothing */
};

static const creel_value *ask(creel__drawing *drawing, const char *function, const char *argument)
{
    return creel__drawing_ask(drawing, creel_format("%s(%s)", function, creel__quoted(argument)));
}

static int64_t number_at(const creel_value *value, const char *pointer)
{
    return creel_value_int(creel_value_at(value, pointer), 0);
}

static void wait_for(creel__drawing *drawing, const char *selector, const creel_value *step)
{
    ask(drawing, "wait", selector);
}

/* page.js clicks a covered element by itself, and then gives no place. */
static void click_at(creel__drawing *drawing, const creel_value *place)
{
    static const char *const events[] = {"mousePressed", "mouseReleased"};

    for (size_t i = 0; creel_value_get(place, "x") && i < CREEL__COUNT(events); i++)
        creel__drawing_call(drawing, "Input.dispatchMouseEvent",
                            creel_format("{\"type\":\"%s\",\"x\":%d,\"y\":%d,\"button\":\"left\","
                                         "\"clickCount\":1}",
                                         events[i], (int)number_at(place, "/x"),
                                         (int)number_at(place, "/y")));
}

static void click(creel__drawing *drawing, const char *selector, const creel_value *step)
{
    click_at(drawing, ask(drawing, "aim", selector));
}

static void press(creel__drawing *drawing, const char *name, const creel_value *step)
{
    const creel__key *key = creel__key_named(name);
    const char *which = creel_format("\"key\":%s,\"code\":%s,\"windowsVirtualKeyCode\":%d",
                                     creel__quoted(key->name), creel__quoted(key->name), key->code);

    ask(drawing, "touch", "");
    creel__drawing_call(
        drawing, "Input.dispatchKeyEvent",
        creel_format("{\"type\":\"keyDown\",%s,\"text\":%s}", which, creel__quoted(key->text)));
    creel__drawing_call(drawing, "Input.dispatchKeyEvent",
                        creel_format("{\"type\":\"keyUp\",%s}", which));
}

static void type(creel__drawing *drawing, const char *selector, const creel_value *step)
{
    const char *text = creel__text_at(step, "/text");

    ask(drawing, "focus", selector);
    if (!*text) {
        press(drawing, "Delete", step);
        return;
    }
    creel__drawing_call(drawing, "Input.insertText",
                        creel_format("{\"text\":%s}", creel__quoted(text)));
    /* Some pages look at a field only when a key comes up. */
    creel__drawing_call(drawing, "Input.dispatchKeyEvent", "{\"type\":\"keyUp\"}");
}

static void choose(creel__drawing *drawing, const char *selector, const creel_value *step)
{
    creel__drawing_ask(drawing, creel_format("choose(%s,%s)", creel__quoted(selector),
                                             creel__quoted(creel__text_at(step, "/text"))));
}

/* Each round has the whole timeout, so a list that has no end is kept as far as it got. */
static bool begin_round(creel__drawing *drawing, const creel_value *step, int64_t rounds,
                        double *spent)
{
    const char *times = creel_value_text(creel_value_get(step, "times"));

    *spent += drawing->spent;
    creel__drawing_restart_clock(drawing, drawing->awaits);
    if (times)
        return rounds < strtoll(times, NULL, 10);
    if (drawing->limit <= 0 || *spent < drawing->limit)
        return true;
    creel_warn("%s was still loading more after %lld round%s; raise timeout, or give it \"times\"",
               drawing->awaits, (long long)rounds, creel__plural(rounds));
    return false;
}

static const char *extent(creel__drawing *drawing)
{
    return creel_value_text(ask(drawing, "extent", ""));
}

static void scroll(creel__drawing *drawing, const char *selector, const creel_value *step)
{
    double spent = 0;

    for (int64_t rounds = 0; begin_round(drawing, step, rounds, &spent); rounds++) {
        const char *before = extent(drawing);

        if (!ask(drawing, "scroll", selector) || !creel__drawing_settle(drawing) ||
            creel__same_text(before, extent(drawing)))
            return;
    }
}

static void click_for_more(creel__drawing *drawing, const char *selector, const creel_value *step)
{
    double spent = 0;
    int idle = 0;

    for (int64_t rounds = 0; begin_round(drawing, step, rounds, &spent); rounds++) {
        const char *before = extent(drawing);
        const creel_value *place = ask(drawing, "aimIfThere", selector);

        if (creel_value_type(place) != CREEL_MAP)
            return;
        click_at(drawing, place);
        if (!creel__drawing_settle(drawing))
            return;
        idle = creel__same_text(before, extent(drawing)) ? idle + 1 : 0;
        if (idle == IDLE_CLICKS) {
            creel_warn("%s: the button is still there, but loads nothing", drawing->awaits);
            return;
        }
    }
}

static void run_script(creel__drawing *drawing, const char *source, const creel_value *step)
{
    ask(drawing, "touch", "");

    const creel_value *reply = creel__drawing_call(
        drawing, "Runtime.evaluate",
        creel_format("{\"expression\":%s,\"awaitPromise\":true,\"returnByValue\":true}",
                     creel__quoted(source)));
    const creel_value *thrown = creel_value_at(reply, "/exceptionDetails/exception");
    const char *error =
        creel__text_at(thrown, creel_value_get(thrown, "description") ? "/description" : "/value");

    if (thrown)
        creel__drawing_fail(drawing, CREEL_FAILED, "%s threw %.*s", drawing->awaits,
                            (int)strcspn(error, "\n"), error);
    else if (reply)
        creel__drawing_add_json(drawing, "script", NULL, creel_value_at(reply, "/result/value"));
}

/* By way of another name, so that a kill leaves no half of a file under the real one. */
static bool write_file(const char *path, const char *stem, creel__span bytes)
{
    const char *draft = creel_format("%s.%s.part", path, stem);

    creel__make_parents(path, 0777);

    FILE *file = fopen(draft, "wbe");
    if (!file)
        return false;

    bool is_whole = fwrite(bytes.data, 1, bytes.len, file) == bytes.len;
    if (fclose(file) == 0 && is_whole && rename(draft, path) == 0)
        return true;

    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}

static void save(creel__drawing *drawing, const char *kind, const char *path, const char *extension,
                 const creel_value *reply)
{
    const char *stem = drawing->order->file_stem;
    struct stat status;

    if (!reply)
        return;
    if (path[strlen(path) - 1] == '/')
        path = creel_format("%s%s.%s", path, stem, extension);
    else if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        path = creel_format("%s/%s.%s", path, stem, extension);
    if (write_file(path, stem, creel__from_base64(creel__text_at(reply, "/data"))))
        creel__drawing_add_file(drawing, kind, path);
    else
        creel__drawing_fail(drawing, CREEL_FAILED, "cannot write %s: %s", path, strerror(errno));
}

static void take_screenshot(creel__drawing *drawing, const char *path, const creel_value *step)
{
    const creel_value *metrics = creel__drawing_call(drawing, "Page.getLayoutMetrics", "{}");
    int width = (int)fmin((double)number_at(metrics, "/cssContentSize/width"), TALLEST_PICTURE);
    int height = (int)fmin((double)number_at(metrics, "/cssContentSize/height"), TALLEST_PICTURE);

    save(drawing, "screenshot", path, "png",
         creel__drawing_call(
             drawing, "Page.captureScreenshot",
             creel_format("{\"captureBeyondViewport\":true,\"clip\":{\"x\":0,\"y\":0,"
                          "\"width\":%d,\"height\":%d,\"scale\":1}}",
                          width, height)));
}

static void print_pdf(creel__drawing *drawing, const char *path, const creel_value *step)
{
    save(drawing, "pdf", path, "pdf",
         creel__drawing_call(drawing, "Page.printToPDF", "{\"printBackground\":true}"));
}

/* "json" is not here: routing.c keeps those responses from the page's beginning. */
static const struct {
    const char *name;
    void (*run)(creel__drawing *drawing, const char *argument, const creel_value *step);
    bool disturbs; /* the page has to settle afterwards, unless a "wait" comes next */
} performers[] = {{"wait", wait_for, false},
                  {"click", click, true},
                  {"type", type, true},
                  {"select", choose, true},
                  {"press", press, true},
                  {"scroll", scroll, false},
                  {"more", click_for_more, false},
                  {"script", run_script, true},
                  {"screenshot", take_screenshot, false},
                  {"pdf", print_pdf, false}};

static void run_step(creel__drawing *drawing, const creel_value *step, const creel_value *next)
{
    for (size_t i = 0; i < CREEL__COUNT(performers); i++) {
        const char *name = performers[i].name;
        const creel_value *given = creel_value_get(step, name);
        const char *argument = creel_value_type(given) == CREEL_TEXT ? given->bytes.data : "";

        if (!given)
            continue;
        creel__drawing_restart_clock(
            drawing, creel_format("the step \"%s%s%.80s\"", name, *argument ? " " : "", argument));
        performers[i].run(drawing, argument, step);
        if (performers[i].disturbs && !creel_value_get(next, "wait"))
            creel__drawing_settle(drawing);
    }
}

bool creel__steps_run(creel__drawing *drawing)
{
    for (const creel_value **steps = creel_value_members(drawing->order->steps);
         steps && *steps && !creel__drawing_failed(drawing); steps++)
        run_step(drawing, steps[0], steps[1]);
    return !creel__drawing_failed(drawing);
}
