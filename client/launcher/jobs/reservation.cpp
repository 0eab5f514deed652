#include "client/launcher/jobs/reservation.h"

#include "claims/card_lock.h"
#include "client/launcher/jobs/wait_status.h"

#include <thread>

namespace gpurun {
namespace {

// The daemon's first look at the cards can take long.
constexpr std::chrono::minutes first_answer_time{1};
constexpr std::chrono::milliseconds reconnect_interval{50};
constexpr unsigned most_silent_daemons = 10;

} // namespace

// Fails with EAGAIN when there is nothing yet.
Result<Message> Reservation::next_event(Clock::time_point deadline) {
    if (link_.channel() == nullptr) {
        if (silent_daemons_ == most_silent_daemons)
            return fail("gpurund ends as soon as it is asked for a GPU; 'gpurund --version' may say why");
        if (auto opened = link_.open(tagged("call", "reserve", request_)); !opened) {
            std::this_thread::sleep_for(reconnect_interval);
            return fail(opened.error());
        }
    }
    auto event = link_.channel()->receive(deadline);
    if (event)
        silent_daemons_ = 0;
    if (event || (event.error().code != ECONNRESET && event.error().code != ETIMEDOUT))
        return event;
    if (event.error().code == ECONNRESET) {
        ++silent_daemons_;
        claims_.clear();
        link_.lost();
    }
    return fail(Error{.code = EAGAIN});
}

Result<> Reservation::acquire(std::optional<Duration> timeout) {
    const auto began = Clock::now();
    WaitStatus status(request_.demand);
    while (true) {
        // A timeout limits the time in the queue: cards that are free are had however short it is.
        auto deadline = began + first_answer_time;
        if (status.is_waiting())
            deadline = timeout ? began + *timeout : Clock::time_point::max();
        if (Clock::now() >= deadline)
            return status.is_waiting()
                       ? fail("the GPUs were not free within {} ('gpurunctl jobs' lists the jobs){}",
                              format_duration(timeout.value_or(Duration())), status.outsiders())
                       : fail("gpurund does not answer");
        status.redraw();
        auto event = next_event(status.is_live() ? std::min(deadline, Clock::now() + std::chrono::seconds(1))
                                                 : deadline);
        if (!event && event.error().code == EAGAIN)
            continue;
        if (!event)
            return fail(event.error());

        const std::string name = event->body.value("event", "");
        if (name == "claim") {
            bequeath_claim(event->descriptor);
            claims_.push_back(std::move(event->descriptor));
        } else if (name == "waiting") {
            const JobId id = event->body.value("id", JobId());
            status.set_place(id, event->body.value("ahead", size_t()), event->body.value("outsiders", ""));
            if (status.is_live())
                std::ignore = link_.channel()->send({{"call", "watch-place"}, {"id", id}});
        } else if (name == "granted") {
            auto grant = decode<Grant>(event->body);
            if (!grant)
                return fail(grant.error());
            request_.grant = std::move(*grant);
            return {};
        }
    }
}

std::vector<int> Reservation::descriptors() const {
    std::vector<int> kept{news_descriptor()};
    for (const UniqueFd& claim : claims_)
        kept.push_back(claim.get());
    return kept;
}

int Reservation::news_descriptor() const {
    return link_.channel() != nullptr ? link_.channel()->fd() : -1;
}

void Reservation::report_back() {
    std::ignore = link_.open(tagged("call", "reserve", request_)); // The keeper tries again soon.
}

Tenancy::News Reservation::read_news() {
    if (link_.channel() == nullptr) {
        report_back();
        return News::none;
    }
    const auto message = link_.channel()->receive();
    if (!message && message.error().code != EAGAIN)
        link_.lost();
    const std::string event = message ? message->body.value("event", "") : "";
    if (event == "cancelled")
        return News::cancelled;
    return event == "expired" ? News::expired : News::none;
}

// On a connection of the keeper's own, since the launcher is about to leave.
void Reservation::linger() {
    request_.lingering = true;
    report_back();
}

void Reservation::end() {
    for (const UniqueFd& claim : claims_)
        end_claim(claim.get());
    link_.hang_up();
}

} // namespace gpurun
