/* creel.h: the one header that a spider, a stage or an embedding program includes. */
#ifndef CREEL_H
#define CREEL_H

#include <creel/base.h>
#include <creel/cookies.h>
#include <creel/crawl.h>
#include <creel/deferred.h>
#include <creel/embed.h>
#include <creel/feed.h>
#include <creel/form.h>
#include <creel/item.h>
#include <creel/links.h>
#include <creel/plugin.h>
#include <creel/query.h>
#include <creel/request.h>
#include <creel/response.h>
#include <creel/select.h>
#include <creel/spider.h>
#include <creel/stage.h>
#include <creel/text.h>
#include <creel/value.h>

#endif
